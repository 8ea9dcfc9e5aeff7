"""GBNF, to constrain a language model: a rule for each intent, with no recursion.

llguidance reads all that is below the root as one regular expression. If the root itself had the
intents as its choices, each would be a greedy token, and "new york" would keep it from "new year".
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from ablstream.export.content.rules import CLOSING, OPENING, Column, Items, select_rules
from ablstream.export.report import Report
from ablstream.export.words.lists import Entry, Speller
from ablstream.export.words.spacing import Spacing
from ablstream.grammar.snapshot import Snapshot

_ANY = "intent--any"  # no name that a person gives has two hyphens in a row
_MASKED = {
    "<number>": '"+"? "("? [0-9] ([0-9() .-]{0,22} [0-9])?',
    "<email>": '[a-zA-Z0-9._+-]{1,64} "@" [a-zA-Z0-9.-]{1,64} "." [a-zA-Z]{2,24}',
    "<url>": '("http" "s"? "://" | "www.") [!-~]{1,200}',
}
_PLACEHOLDER = re.compile(f"({'|'.join(_MASKED)})")


def write(snapshot: Snapshot, templates: int | None = None) -> tuple[bytes, Report]:
    rules = select_rules(snapshot, Speller(" ".join, codes=bool), templates)
    writer = _Writer(Spacing(snapshot.tokenizer), list(rules.lists.values()))
    edges = {entry.name: writer.space([entry]) for entry in rules.lists.values()}
    before = f"({OPENING} {edges[OPENING]})? " if OPENING in edges else ""
    after = f" ({edges[CLOSING]} {CLOSING})?" if CLOSING in edges else ""
    intents = " | ".join(map(writer.name, rules.intents))
    lines = [f"root ::= {_ANY}", f"{_ANY} ::= {before}({intents}){after}"]
    for name, patterns in rules.intents.items():
        lines.append(writer.rule(name, [writer.sequence(pattern.own()) for pattern in patterns]))
    for entry in rules.lists.values():
        members = [*map(writer.item, entry.members), *map(_code, entry.source.patterns)]
        lines.append(writer.rule(entry.name, members))
    lines += [f"masked-{name[1:-1]} ::= {body}" for name, body in _MASKED.items()]
    return "\n".join([*lines, ""]).encode(), rules.report


class _Writer:
    def __init__(self, spacing: Spacing, lists: list[Entry]) -> None:
        self._spacing = spacing
        self._foreign: defaultdict[str, str] = defaultdict(lambda: f"rule--{len(self._foreign)}")
        self._tight = {entry for entry in lists if any(map(self._is_tight, entry.members))}

    def name(self, name: str) -> str:
        return name.replace("_", "-").lower() if name.isascii() else self._foreign[name]

    def rule(self, name: str, choices: list[str]) -> str:
        comment = f"# {name}\n" * (self.name(name) != name)
        return f"{comment}{self.name(name)} ::= {' | '.join(choices)}"

    def item(self, item: str | Entry) -> str:
        if isinstance(item, Entry):
            return self.name(item.name)
        return _literal(self._spacing.join(item.split(" ")))

    def space(self, items: Iterable[str | Entry]) -> str:
        return '" "?' if any(map(self._is_tight, items)) else '" "'

    def sequence(self, columns: list[Column]) -> str:
        """The column least often skipped is always there. Each other has a space on that side."""
        space = self.space(item for c in columns for choice, _ in c.choices for item in choice)
        anchor = min(
            range(len(columns)), key=lambda n: columns[n].skipped / max(columns[n].uses, 1)
        )
        texts = []
        for number, column in enumerate(columns):
            # llguidance fails on two choices that are the same text, as with a list of one member.
            distinct = {_as_text(choice): choice for choice, _ in column.choices}.values()
            body = " | ".join(f" {space} ".join(map(self.item, choice)) for choice in distinct)
            body = f"({body})" if len(distinct) > 1 else body
            if number != anchor:
                body = f"{body} {space}" if number < anchor else f"{space} {body}"
                body = f"({body})?" if column.skipped else body
            texts.append(body)
        return " ".join(texts)

    def _is_tight(self, item: str | Entry) -> bool:
        """Whether it may have no space on one side."""
        if isinstance(item, Entry):
            return item in self._tight
        return not (item.isascii() or (self._spacing.before(item) and self._spacing.after(item)))


def _as_text(choice: Items) -> str:
    def text(entry: Entry) -> str:
        fixed = len(entry.members) == 1 and not entry.source.patterns
        return next(iter(entry.members)) if fixed else f"\0{entry.name}"

    return " ".join(item if isinstance(item, str) else text(item) for item in choice)


def _literal(text: str) -> str:
    return " ".join(
        f"masked-{piece[1:-1]}"
        if piece in _MASKED
        else '"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for piece in _PLACEHOLDER.split(text)
        if piece
    )


def _code(pattern: str) -> str:
    """In a class's pattern, 9 stands for any digit and A for any letter."""
    return " ".join({"9": "[0-9]", "A": "[a-zA-Z]"}.get(sign) or _literal(sign) for sign in pattern)
