"""Rewrite trees into kinds of language that the treebanks lack.

Five languages are too few to fit on, so the fit also sees them with other word orders, with
function words dropped, fused or split off, and with other spellings.
"""

from random import Random
from zlib import crc32

from benchmarks.context.tagged_trees import (
    ADJECTIVES,
    ADPOSITIONS,
    DETERMINERS,
    LINKS,
    MARKERS,
    NOUNS,
    VERBS,
    Node,
    Rewrite,
)


def other_language(head_final: bool, random: Random) -> list[Rewrite]:
    spelling = [respell] * (random.random() < 0.25)
    if head_final:
        rules = [split_endings, split_endings, verbs_second, adjectives_after, modifiers_last]
        return [*dict.fromkeys(random.sample(rules, random.randint(1, 2))), *spelling]
    order = random.choice(
        [
            [],
            [adjectives_after],
            [verbs_last],
            [verbs_first, adjectives_after],
            [modifiers_first],
            [postpositions],
            [modifiers_first, heads_last],
            [modifiers_first, heads_last],
        ]
    )
    form = [
        agree,
        drop_determiners,
        drop_determiners,
        fuse_adpositions,
        drop_auxiliaries,
        drop_pronouns,
    ]
    return [*dict.fromkeys(random.sample(form, random.randint(1, 3))), *order, *spelling]


def drop_determiners(tag: str, children: list[Node]) -> list[Node]:
    return [child for child in children if child.tag not in DETERMINERS] or children


def drop_auxiliaries(tag: str, children: list[Node]) -> list[Node]:
    return [child for child in children if child.tag not in ("AUX", "MD")] or children


def fuse_adpositions(tag: str, children: list[Node]) -> list[Node]:
    """The shortest prepositions become case endings."""
    first, *rest = children
    if first.tag not in ADPOSITIONS or not rest or not 0 < len(first.word) <= 2:
        return children

    def inflect(nodes: list[Node]) -> list[Node]:
        at = max((i for i, node in enumerate(nodes) if node.tag in NOUNS), default=0)
        head = nodes[at]
        if head.word:
            nodes[at] = head._replace(word=head.word + first.word)
        else:
            nodes[at] = head._replace(children=tuple(inflect(list(head.children))))
        return nodes

    return inflect(rest)


def split_endings(tag: str, children: list[Node]) -> list[Node]:
    """Endings become particles: what follows an apostrophe, or a Korean word's last syllable."""

    def split(node: Node) -> list[Node]:
        stem, _, ending = node.word.partition("'")
        if not ending and node.word[-1:] in "은는이가을를의에로과와도다고":
            stem, ending = node.word[:-1], node.word[-1:]
        return [node._replace(word=stem), Node("ADP", ending)] if stem and ending else [node]

    *others, last = map(split, children)
    return [Node("PP", "", tuple(p)) if len(p) > 1 else p[0] for p in others] + last


def verbs_last(tag: str, children: list[Node]) -> list[Node]:
    return sorted(children, key=lambda child: child.tag in VERBS)


def verbs_second(tag: str, children: list[Node]) -> list[Node]:
    if len(children) > 2 and children[-1].tag in VERBS:
        return [children[0], children[-1], *children[1:-1]]
    return children


def postpositions(tag: str, children: list[Node]) -> list[Node]:
    return sorted(children, key=lambda child: tag == "PP" and child.tag in ADPOSITIONS)


def modifiers_first(tag: str, children: list[Node]) -> list[Node]:
    """Prepositional phrases go before their head."""
    heads = VERBS | NOUNS | DETERMINERS | ADJECTIVES
    at = next((i for i, child in enumerate(children) if child.tag in heads), 0)
    if tag == "PP" and children[0].tag in ADPOSITIONS:
        at = max(at, 1)
    return children[:at] + sorted(children[at:], key=lambda child: child.tag != "PP")


def adjectives_after(tag: str, children: list[Node]) -> list[Node]:
    """An adjective and the noun beside it change places."""
    children, at = list(children), 0
    while at < len(children) - 1:
        tags = {children[at].tag, children[at + 1].tag}
        if tags & ADJECTIVES and tags & NOUNS:
            children[at], children[at + 1] = children[at + 1], children[at]
            at += 1
        at += 1
    return children


def verbs_first(tag: str, children: list[Node]) -> list[Node]:
    return sorted(children, key=lambda c: (c.tag not in MARKERS | LINKS, c.tag not in VERBS))


def heads_last(tag: str, children: list[Node]) -> list[Node]:
    """Clauses come before their noun, and a verb, its auxiliaries and a marker end their phrase."""
    ranks = dict.fromkeys(VERBS, 1) | {"AUX": 2, "MD": 2} | dict.fromkeys(MARKERS | ADPOSITIONS, 3)
    ranks |= dict.fromkeys(("S", "VP", "SBAR"), -1 if tag in ("NP", "PP") else 0)
    return sorted(children, key=lambda child: -2 if child.tag in LINKS else ranks.get(child.tag, 0))


def modifiers_last(tag: str, children: list[Node]) -> list[Node]:
    """Phrases within a noun phrase go after its words."""
    return sorted(children, key=lambda child: tag == "NP" and not child.word)


def drop_pronouns(tag: str, children: list[Node]) -> list[Node]:
    return children[1:] if children[0].tag in ("PRON", "PRP") and children[1:] else children


def agree(tag: str, children: list[Node]) -> list[Node]:
    """Nouns and their modifiers show gender and case, and verbs agree with what precedes them."""
    nouns = [child.word for child in children if child.tag in NOUNS]
    gender = crc32("".join(nouns[-1:]).encode()) % 3
    case = 1 + len(children[0].word) % 2 if children[0].tag in ADPOSITIONS else 0
    nominal = ("os", "a", "um", "em", "ai", "u", "om", "ou", "em")[3 * case + gender]
    verbal = ("it", "nt", "mi", "si")[len(children[0].word) % 4]
    endings = dict.fromkeys(NOUNS | ADJECTIVES | DETERMINERS, nominal) | dict.fromkeys(
        VERBS, verbal
    )
    return [c._replace(word=c.word + endings.get(c.tag, "")) if c.word else c for c in children]


def respell(tag: str, children: list[Node]) -> list[Node]:
    """Words become one or two ideographs, so that their endings and lengths say little."""

    def spell(word: str) -> str:
        codes = divmod(crc32(word.encode()) % 1500**2, 1500)
        return "".join(chr(0x4E00 + code) for code in codes[: 1 + (len(word) > 3)])

    return [child._replace(word=spell(child.word)) if child.word else child for child in children]
