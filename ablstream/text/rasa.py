"""Read Rasa's NLU data, in YAML or the older Markdown. A role makes a slot such as `city.to`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ablstream.errors import InputError, LineError

Row = dict[str, Any]  # an answer: "text", "intent" and "slots"

NOTE, REGEXES = "@note", "Regexes left out"

# [text](entity), [text](entity:synonym), [text]{"entity": ...} or [text][{"entity": ...}, ...]
_ANNOTATION = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<entity>[^:()]+)(?::(?!//)(?P<value>[^()]+))?\)"
    r"|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))"
)
_BROKEN_ANNOTATION = re.compile(r"\]\[?[({](?!\w+://)")
_SEVERAL = re.compile(r"\]\[\s*\{[^{}]*\}\s*,")
# Not controls, which YAML would refuse, nor the brackets that an annotation's JSON escapes.
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!000[^9]|001|00[57][bdBD])[\da-fA-F]{4}|\\U[\da-fA-F]{8})+")

_KINDS = ("intent", "synonym", "lookup", "regex")
_HEADING = re.compile(rf"(?m)^[ \t]*## *({'|'.join(_KINDS)}) *:(.*)")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")

# Its line, kind and name, and its examples by their lines. One that lacks its dash is None.
_Section = tuple[int, str, str, list[tuple[int, str | None]]]

has_markup, has_headings = _ANNOTATION.search, _HEADING.search


class NoExamples(InputError):
    """Such as a file of stories, rules or responses."""


def read_rasa(content: str, others: list[tuple[int, Row]] | None = None) -> list[tuple[int, Row]]:
    """Each example with its line.

    Added to `others` are each "text" of a "synonym" or a "lookup", and a NOTE for what is left out.
    Without that list, an example that would be left out is an error.
    """
    is_strict, others = others is None, [] if others is None else others
    rows, is_markdown = [], has_headings(content) and not re.search("(?im)^nlu:", content)
    for line, kind, name, examples in (_markdown if is_markdown else _yaml)(content):
        if kind == "regex" or not examples:
            others.append((line, {NOTE: REGEXES if kind == "regex" else "Names with no examples"}))
            continue
        for line, text in examples:
            if text is None and is_strict and kind == "intent":
                raise LineError(line, 'an example starts with "- "')
            if text is None:  # Rasa passes over it too
                others.append((line, {NOTE: 'Lines left out, as they do not start with "- "'}))
            elif kind != "intent":
                others.append((line, {kind: name, "text": text}))
            else:
                try:
                    rows.append((line, read_markup(text) | {"intent": name}))
                except InputError as error:
                    raise LineError(line, str(error)) from None
                if _SEVERAL.search(text):
                    others.append(
                        (line, {NOTE: "Words with several entities, which got the first"})
                    )
    return rows


def _markdown(content: str) -> list[_Section]:
    sections: list[_Section] = []
    content = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), content)
    for line, text in enumerate(map(str.strip, content.split("\n")), 1):
        if heading := _HEADING.match(text):
            sections.append((line, heading[1], heading[2].strip(), []))
        elif sections and re.match("##[^#]", text):
            raise LineError(line, 'expected "## intent:NAME", a synonym, regex or lookup')
        elif sections:
            sections[-1][3].extend(_item(line, text, "-*+"))
    return sections


def _yaml(content: str) -> Iterator[_Section]:
    if content.isascii():  # only then does Rasa decode escapes, wherever they stand
        content = _ESCAPES.sub(_unescaped, content)
    try:
        items = _mapping(yaml.compose(content, yaml.SafeLoader)).get("nlu")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise LineError(line, f"not YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = content.count("\n", 0, error.position) + 1
        raise LineError(line, "YAML does not allow control characters") from None
    except (RecursionError, ValueError, OverflowError):
        raise LineError(1, "not YAML that can be read") from None
    if not isinstance(items, yaml.SequenceNode):
        raise NoExamples('has no list under "nlu:"')
    seen = set()
    for item in items.value:
        fields, line = _mapping(item), _line(item)
        kind = next((k for k in _KINDS if k in fields), "")
        if not isinstance(name := fields.get(kind), yaml.ScalarNode):
            raise LineError(line, 'expected "- intent: NAME", a synonym, regex or lookup')
        if (examples := fields.get("examples")) in seen:  # aliases could make a small file huge
            raise LineError(line, "these examples already belong to another intent")
        is_read = kind != "regex" and examples and examples.value
        seen |= {examples} if is_read else set()
        yield line, kind, name.value, list(_examples(examples)) if is_read else []


def _unescaped(escapes: re.Match[str]) -> str:
    try:
        units = escapes[0].encode().decode("raw_unicode_escape")
        return units.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        line = escapes.string.count("\n", 0, escapes.start()) + 1
        raise LineError(line, "a Unicode escape stands for no character, or half of one") from None


def _mapping(node: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if isinstance(key, yaml.ScalarNode):
            if key.value.lower() in fields:
                raise LineError(_line(key), f"{key.value!r} is given twice")
            fields[key.value.lower()] = value
    return fields


def _line(node: Any) -> int:
    return node.start_mark.line + 1


def _examples(node: Any) -> Iterator[tuple[int, str | None]]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            if not isinstance(text := _mapping(item).get("text", item), yaml.ScalarNode):
                raise LineError(_line(item), 'an example needs "text", or "examples: |" above it')
            yield _line(text), text.value.strip()
    elif isinstance(node, yaml.ScalarNode) and node.style != ">":
        for line, text in enumerate(node.value.split("\n"), _line(node) + (node.style == "|")):
            yield from _item(line, text.strip(), "-")
    else:
        raise LineError(_line(node), 'expected "examples: |"')


def _item(line: int, text: str, bullets: str) -> Iterator[tuple[int, str | None]]:
    if text and not text.startswith("#"):
        yield line, text[1:].strip() if text[0] in bullets else None


def read_markup(example: str) -> Row:
    text, slots, done = "", [], 0
    for match in _ANNOTATION.finditer(example):
        text += example[done : match.start()]
        name, value = match["entity"], match["value"]
        if not name:
            name, value = _entity(match["json"])
        slot = {"start": len(text), "end": len(text) + len(match["text"]), "name": name}
        slots.append(slot if value is None else slot | {"value": value})
        text, done = text + match["text"], match.end()
    text += example[done:]
    if _BROKEN_ANNOTATION.search(text):
        raise InputError('an entity is written [text](name) or [text]{"entity": "name"}')
    return {"text": text, "slots": slots}


def _entity(annotation: str) -> tuple[str, Any]:
    """Its name and value. A word is in one slot at most, so of several the first is taken."""
    try:
        keys = json.loads(annotation)
        keys = keys[0] if isinstance(keys, list) else keys
        parts = [keys["entity"], keys["role"]] if keys.get("role") else [keys["entity"]]
        return ".".join(parts), keys.get("value")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError('expected {"entity": "name"} in JSON, maybe with a "role"') from None
