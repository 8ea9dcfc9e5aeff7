"""Home Assistant sentences: an intent for each template, and a list for each class.

Wording is a list too, so that a handler can tell "turn on" from "turn off".
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from operator import add
from typing import Any

import yaml

from ablstream.export.examples import Examples
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_templates
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import INEXPRESSIBLE, Entry, LeftOutError, build_word_lists
from ablstream.grammar.snapshot import Snapshot

TEMPLATE_BUDGET = 2_000
_MOST_KEYWORDS = 200
_KEYWORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_SYNTAX = re.compile(r"[(){}<>\[\]|@]")  # makes hassil read a list value as a template
_ESCAPED = re.compile(r"[(){}<>\[\]|;\\]")
_MARKS = ".。,，?¿？؟!¡！;；:：…—–―"
# hassil drops this from what it hears and from plain values, but not from templates.
_LOOSE_PUNCTUATION = re.compile(rf"(?<![\w{_MARKS}])[{_MARKS}]+|[{_MARKS}]+(?![\w{_MARKS}])")

_MASKED = {
    "<number>": "[+]{masked_number}" + "[{masked_digits}]" * 4,
    "<email>": "{masked_user}@{masked_domain}",
    "<url>": "(http[s][:]//|www.){masked_address}",  # hassil drops the colon
}
_PLACEHOLDER = re.compile(f"({'|'.join(_MASKED)})")
_MASKED_LISTS = {
    "masked_number": {"range": {"from": 0, "to": 10**20, "words": False}},
    # In 202-555-0187 hassil reads each hyphen as a minus sign.
    "masked_digits": {"range": {"from": -(10**20), "to": 10**20, "words": False}},
    **{f"masked_{part}": {"wildcard": True} for part in ("user", "domain", "address")},
}


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    lexicon = build_word_lists(snapshot.grammar, lambda words: _matchable(spacing.join(words)))
    templates, report = select_templates(snapshot, lexicon, options.templates or TEMPLATE_BUDGET)
    classes = {
        label: _Class(entry, spacing, options.language) for label, entry in lexicon.entries.items()
    }
    # The intents refer to these keywords by YAML alias, so any intent can be deleted.
    lists: dict[str, Any] = {
        c.name: {"values": c.values, **({"keywords": c.keywords} if c.keywords else {})}
        for c in classes.values()
        if c.values
    }
    rules = {f"{c.name}_masked": c.masked for c in classes.values() if c.masked}
    if rules:
        lists |= _MASKED_LISTS
        rules |= {f"masked_{name[1:-1]}": body for name, body in _MASKED.items()}

    examples = Examples(snapshot.grammar, lexicon, spacing)
    intents, gained = {}, 0.0
    for template, share in templates.items():
        path = [classes[label] for label in template]
        last = snapshot.grammar.classes[template[-1]]
        open_ended = options.wildcards and len(path) > 1 and last.open and last.slot
        if open_ended:
            lists["masked_words"] = {"wildcard": True}
            gained += share / lexicon.entries[template[-1]].share - share
        phrases = examples.commonest(template)
        example = "".join(map(add, spacing.gaps(phrases), phrases))
        intents[lexicon.name_of(template)] = {"data": [_block(path, example, open_ended)]}
    document = {"language": options.language, "lists": lists, "intents": intents}
    if rules:
        document["expansion_rules"] = rules
    dumped = yaml.dump(
        document, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=1_000_000
    )
    return dumped.encode(), replace(report, coverage=min(report.coverage + gained, 1.0))


class _Class:
    """A list of the plain members, and a rule for those with a placeholder."""

    def __init__(self, entry: Entry, spacing: Spacing, language: str) -> None:
        self.name, self.slot = entry.name, entry.slot
        self.uses = sum(entry.members.values())
        self.before = {spacing.before(text) for text in entry.members}
        self.after = {spacing.after(text) for text in entry.members}
        self.values = [
            _value(text, language) for text in entry.members if not _PLACEHOLDER.search(text)
        ]
        masked = [_template(text) for text in entry.members if _PLACEHOLDER.search(text)]
        self.masked = f"({'|'.join(masked)})" if masked else None
        self.keywords = _keywords(entry.members) if self.values else []

    def reference(self, slot: str) -> str:
        listed = f"{{{self.name}}}" if slot == self.name else f"{{{self.name}:{slot}}}"
        if not self.masked:
            return listed
        return f"({listed}|<{self.name}_masked>)" if self.values else f"<{self.name}_masked>"


def _block(path: list[_Class], example: str, open_ended: bool) -> dict[str, Any]:
    block: dict[str, Any] = {"sentences": [_sentence(path)]}
    if open_ended:
        block["sentences"].append(_sentence(path, wildcard=True))
    block["metadata"] = {"example": example}
    # With keywords hassil passes over most templates unread. It finds them between spaces.
    keyed = [c for c in path[: len(path) - open_ended] if c.keywords]
    if keyed and all(c.before == c.after == {True} for c in path):
        block["required_keywords"] = min(keyed, key=lambda c: c.uses).keywords
    return block


def _keywords(members: Iterable[str]) -> list[str]:
    """A word from each member, or none at all if some member has no plain one."""
    words = [max(filter(_KEYWORD.fullmatch, text.split()), key=len, default="") for text in members]
    return sorted(set(words)) if all(words) and len(set(words)) <= _MOST_KEYWORDS else []


def _sentence(path: list[_Class], wildcard: bool = False) -> str:
    seen: Counter[str] = Counter()
    pieces = []
    for position, current in enumerate(path):
        if position:
            spaces = {a and b for a in path[position - 1].after for b in current.before}
            pieces.append("[ ]" if len(spaces) == 2 else " " * spaces.pop())
        seen[current.slot] += 1
        slot = current.slot if seen[current.slot] == 1 else f"{current.slot}__{seen[current.slot]}"
        open_ended = wildcard and position == len(path) - 1
        pieces.append(f"{{masked_words:{slot}}}" if open_ended else current.reference(slot))
    return "".join(pieces)


def _matchable(text: str) -> str:
    if not _LOOSE_PUNCTUATION.sub("", text).strip():
        raise LeftOutError(INEXPRESSIBLE)
    return text


def _value(text: str, language: str) -> Any:
    # Folding case turns ß into ss, which hassil does not do to what it hears.
    if "ss" in text and language.split("-")[0] == "de":
        return {"in": _template(text).replace("ss", "(ss|ß)"), "out": text}
    return {"in": _template(text), "out": text} if _SYNTAX.search(text) else text


def _template(text: str) -> str:
    pieces = _PLACEHOLDER.split(" ".join(_LOOSE_PUNCTUATION.sub("", text).split()))
    return "".join(
        f"<masked_{piece[1:-1]}>" if piece in _MASKED else _ESCAPED.sub(r"\\\g<0>", piece)
        for piece in pieces
    )
