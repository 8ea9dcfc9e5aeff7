"""Read Rasa's NLU YAML. The entity `city` in the role `origin` is the slot `city.origin`."""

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

has_markup = _ANNOTATION.search


class NoExamples(InputError):
    """Such as a file of stories, rules or responses."""


def read_rasa(content: str, others: list[tuple[int, Row]] | None = None) -> list[tuple[int, Row]]:
    """Each example with its line.

    Added to `others` are each "text" of a "synonym" or a "lookup", and a NOTE for what is left out.
    """
    others = [] if others is None else others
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
    rows, seen = [], set()
    for item in items.value:
        fields, line = _mapping(item), _line(item)
        kind = next((k for k in ("intent", "synonym", "lookup", "regex") if k in fields), "")
        if not isinstance(name := fields.get(kind), yaml.ScalarNode):
            raise LineError(line, 'expected "- intent: NAME", a synonym, regex or lookup')
        if (examples := fields.get("examples")) in seen:  # aliases could make a small file huge
            raise LineError(line, "these examples already belong to another intent")
        if kind == "regex" or not (examples and examples.value):
            others.append((line, {NOTE: REGEXES if kind == "regex" else "Names with no examples"}))
            continue
        seen.add(examples)
        if kind != "intent":
            try:
                others += [(n, {kind: name.value, "text": text}) for n, text in _examples(examples)]
            except LineError:  # such as the name of a file, which Rasa passes over too
                others.append((line, {NOTE: "Synonyms or lookups left out, as they are no lists"}))
            continue
        for line, text in _examples(examples):
            rows.append((line, read_markup(line, text) | {"intent": name.value}))
            if _SEVERAL.search(text):
                others.append((line, {NOTE: "Words with several entities, which got the first"}))
    return rows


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


def _examples(node: Any) -> Iterator[tuple[int, str]]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            if not isinstance(text := _mapping(item).get("text", item), yaml.ScalarNode):
                raise LineError(_line(item), 'an example needs "text", or "examples: |" above it')
            yield _line(text), text.value.strip()
    elif isinstance(node, yaml.ScalarNode) and node.style != ">":
        for line, text in enumerate(node.value.split("\n"), _line(node) + (node.style == "|")):
            if text.lstrip().startswith("-"):
                yield line, text.lstrip()[1:].strip()
            elif text.strip() and not text.lstrip().startswith("#"):
                raise LineError(line, 'an example starts with "- "')
    else:
        raise LineError(_line(node), 'expected "examples: |"')


def read_markup(line: int, example: str) -> Row:
    text, slots, done = "", [], 0
    for match in _ANNOTATION.finditer(example):
        text += example[done : match.start()]
        name, value = match["entity"], match["value"]
        if not name:
            name, value = _entity(line, match["json"])
        slot = {"start": len(text), "end": len(text) + len(match["text"]), "name": name}
        slots.append(slot if value is None else slot | {"value": value})
        text, done = text + match["text"], match.end()
    text += example[done:]
    if _BROKEN_ANNOTATION.search(text):
        raise LineError(line, 'an entity is written [text](name) or [text]{"entity": "name"}')
    return {"text": text, "slots": slots}


def _entity(line: int, annotation: str) -> tuple[str, Any]:
    """Its name and value. A word is in one slot at most, so of several the first is taken."""
    try:
        keys = json.loads(annotation)
        keys = keys[0] if isinstance(keys, list) else keys
        parts = [keys["entity"], keys["role"]] if keys.get("role") else [keys["entity"]]
        return ".".join(parts), keys.get("value")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise LineError(line, 'expected {"entity": "name"} in JSON, maybe with a "role"') from None
