"""A grammar as lines for a terminal."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator

import click
from rich.cells import cell_len, set_cell_size

from ablstream.cli.terminal import printable
from ablstream.errors import InputError
from ablstream.grammar.model import Grammar, PhraseClass, Template
from ablstream.grammar.render import as_typed, render_template
from ablstream.grammar.snapshot import Snapshot

_CANDIDATES = 300  # templates among which the varied ones are chosen
_REPEATED = 0.35  # what a class is worth again, once a template on the screen has it


def grammar_screen(snapshot: Snapshot, limit: int = 12) -> Iterator[str]:
    """Common templates of different sorts, the slots in them and a few bracketed utterances."""
    grammar = snapshot.grammar
    classes = grammar.classes
    slots = [label for label, entry in classes.items() if entry.slot or entry.name]
    yield (
        f"Snapshot {snapshot.version}: {snapshot.sentences:,} sentences, "
        f"{snapshot.coverage:.0%} accepted; {len(classes):,} classes, {len(slots):,} of them slots."
    )
    if not any(entry.members for entry in classes.values()):
        yield "Nothing to show yet: a phrase needs 3 different utterances, or 10 repeats of one."
        return
    templates = _varied(grammar.templates, limit)
    yield from _section(
        "Templates", (f"{t.uses:>9,}  {render_template(grammar, t)}" for t in templates)
    )
    shown = {label for template in templates for label in template.classes}
    slots.sort(key=lambda s: (not classes[s].name, -_uses(classes[s]) * (3 if s in shown else 1)))
    slots = sorted(slots[: limit + limit // 3], key=lambda label: -_uses(classes[label]))
    yield from _section("Slots", _class_lines(grammar, slots))
    if not templates or not slots:
        wording = sorted(classes.keys() - slots, key=lambda s: (-_uses(classes[s]), s))
        yield from _section("Wording", _class_lines(grammar, wording[:limit]))
    yield from _section("Brackets", (f"  {text}" for text in snapshot.examples[: limit // 4]))


def class_screen(grammar: Grammar, wanted: str, limit: int) -> Iterator[str]:
    """Every member of the classes with this id or name, and the templates that use them."""
    labels = [label for label, entry in grammar.classes.items() if wanted in (label, entry.name)]
    if not labels:
        raise InputError(f"This snapshot has no class with the id or the name {wanted!r}.")
    for label in labels:
        entry = grammar.classes[label]
        traits = ["a slot" if entry.slot else "wording", *["open to unknown words"] * entry.open]
        yield printable(f"{_title(label, entry)}: {', '.join(traits)}")
        for phrase, uses in entry.members.items():
            yield printable(f"{uses:>9,}  {as_typed(phrase)}")
        if entry.unknown:
            yield f"{entry.unknown:>9,}  (other phrases, each too rare to list)"
    using = [t for t in grammar.templates if not set(labels).isdisjoint(t.classes)][:limit]
    yield from _section(
        "Templates", (f"{t.uses:>9,}  {render_template(grammar, t)}" for t in using)
    )


def _varied(templates: list[Template], limit: int) -> list[Template]:
    """The commonest would all be variants of one request, so each must add something new."""
    waiting, chosen, seen = templates[: max(_CANDIDATES, limit)], [], Counter[str]()

    def worth(template: Template) -> float:
        return template.uses**0.5 * sum(_REPEATED ** seen[label] for label in {*template.classes})

    for _ in range(min(limit, len(waiting), _CANDIDATES)):
        chosen.append(best := max(waiting, key=worth))
        waiting.remove(best)
        seen.update(best.classes)
    return sorted((chosen + waiting)[:limit], key=lambda template: -template.uses)


def _class_lines(grammar: Grammar, labels: list[str]) -> Iterator[str]:
    titles = {label: _title(label, grammar.classes[label]) for label in labels}
    width = max(map(cell_len, titles.values()), default=0)
    for label, title in titles.items():
        entry = grammar.classes[label]
        rare = entry.unknown / max(_uses(entry), 1)
        members = ", ".join(map(as_typed, entry.members))
        if rare > 0.5:
            members = f"(mostly rare phrases) {members}" if members else "(rare phrases)"
        yield f"{_uses(entry):>9,}  {set_cell_size(title, width)}  {members}"


def _section(heading: str, lines: Iterable[str]) -> Iterator[str]:
    width = shutil.get_terminal_size((100, 24)).columns
    for number, line in enumerate(map(printable, lines)):
        if not number:
            yield from ("", click.style(heading, bold=True))
        yield line if cell_len(line) <= width else _shorten(line, width)


def _shorten(line: str, width: int) -> str:
    """Cut after a whole member where there is one, so that no half word looks like a member."""
    fitting = set_cell_size(line[: 4 * width], width - 2)
    head, comma, _ = fitting.rpartition(", ")
    return f"{head}, …" if comma else f"{fitting} …"


def _title(label: str, entry: PhraseClass) -> str:
    return f"{label} {entry.name}" if entry.name else label


def _uses(entry: PhraseClass) -> int:
    return sum(entry.members.values()) + entry.unknown
