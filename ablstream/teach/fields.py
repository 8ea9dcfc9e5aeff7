"""Find the text, intent and slots of a record, under the names that other tools give them."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain
from typing import Any

from ablstream.errors import InputError
from ablstream.sources.formats.fields import LIST_NAMES, Shape, field_of, listing, plain_name
from ablstream.sources.formats.table import NoHeader
from ablstream.sources.formats.utterances import Picker
from ablstream.text.rasa import NOTE, REGEXES

# An answer that is not yet checked, or what else a file says: a "text" with the "synonym" or
# "lookup" that it belongs to, or a NOTE for the user. It is plain JSON, and can be read again.
Item = dict[str, Any]
PLACE = "@place"
FOREIGN = "@foreign"  # written for another tool, which lets examples disagree or lack a label
MARKED = "@marked"  # slots, of which none means "there are none" only if other examples have some

_KEYS = ("text", "intent", "slots", "public")
_SLOT_KEYS = {"start", "end", "name", "text"}
_TEXT = re.compile(
    r"(?:(?:user|customer|training|sample|example)[ _-]?)?(?:text|utterance|sentence|query|question"
    r"|example|phrase|pattern|message|input|instruction|prompt)(?P<several>s)?|annot_utt|data"
)
_INTENTS = (  # the first group that a record has is taken
    ("intent",),
    (
        "intents",
        "intent_name",
        "intent name",
        "intent_label",
        "intent label",
        "label_text",
        "label_name",
    ),
    ("label", "labels", "cats", "category", "class", "tag"),
)
_SPANS = ("entities", "spans", "ents", "annotations", "label", "labels")
_LISTS = ("answers", "examples", "patterns", "intents", "annotations", *LIST_NAMES)


class LabelPicker(Picker):
    """A sheet of labels has more names for its text than a log, where they may be the bot's."""

    def shape(self, names: Iterable[Any]) -> Shape:
        shape = super().shape(names := tuple(names))
        others = [] if shape.text else [name for name in names if _TEXT.fullmatch(plain_name(name))]
        others = [name for name in others if not _is_plural(name)] or others
        return shape._replace(text=others[0]) if len(others) == 1 else shape


def items_in(record: Any, picker: Picker, intent_field: str | None) -> Iterator[Item]:
    if isinstance(record, list | tuple) and list(map(type, record)) == [str, dict]:
        record = record[1] | {"text": record[0]}  # spaCy's
    if not isinstance(record, Mapping):
        raise NoHeader("an answer must be an object, in braces")
    if PLACE in record:
        yield dict(record)
        return
    fields = {plain_name(name): value for name, value in record.items()}
    name = picker.shape(fields).text
    text: Any = field_of(fields, name) if name else None
    if isinstance(text, str):
        yield _answer(text, fields, intent_field) | ({} if name == "text" else {FOREIGN: True})
        return
    if name and _is_list(text, str):  # a column for each field, or the examples of one intent
        columns = {n: v for n, v in fields.items() if _is_list(v) and len(v) == len(text)}
        inner = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    elif "rasa_nlu_data" in fields:
        inner = _list(fields, "rasa_nlu_data.common_examples")
    elif isinstance(fields.get("data"), dict):
        inner = [_label_studio(fields, each) for each in _list(fields, "annotations") or [{}]]
    elif not (inner := next(filter(None, (_list(fields, name) for name in _LISTS)), [])):
        found = listing(fields, live=False)
        raise NoHeader(f'an answer needs "{name or "text"}", a string{found}; see --text-field')
    # Examples that are listed under their intent.
    outer = {n: fields[n] for group in _INTENTS for n in group if type(fields.get(n)) is str}
    if not outer and "examples" in fields and "name" in fields:
        outer = {"intent": fields["name"]}
    for each in inner:
        each = {picker.settings.text_field or "text": each} if isinstance(each, str) else each
        for item in items_in(outer | each if type(each) is dict else each, picker, intent_field):
            yield item | {FOREIGN: True}
    yield from _rasa_values(fields.get("rasa_nlu_data"))


def is_example(item: Item) -> bool:
    return "text" in item and item.keys().isdisjoint(("synonym", "lookup"))


def check_header(names: list[str]) -> None:
    plain = list(map(plain_name, names))
    for name in chain(_KEYS, _SPANS, *_INTENTS):
        if plain.count(name) > 1:
            raise InputError(f'has two columns named "{name}"')


def cell_value(name: str, cell: str) -> Any:
    """A list is written as JSON, or as pandas prints it."""
    if plain_name(name) == "public":
        return {"true": True, "false": False, "": None}.get(plain_name(cell), cell)
    for load in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return load(cell)
    return cell.strip() or None


def examples_in(name: str, cell: str) -> list[str]:
    """A cell of text may be a list. Under a plural such as "patterns", it needs no brackets."""
    if (listed := cell_value(name, cell)) and _is_list(listed, str):
        return listed
    parts = re.split(r"[|;\n]", cell) if _is_plural(name) else ()
    return [part.strip() for part in parts if part.strip()] or [cell]


def _is_plural(name: str) -> bool:
    return bool((found := _TEXT.fullmatch(plain_name(name))) and found["several"])


def _answer(text: str, fields: dict[str, Any], intent_field: str | None) -> Item:
    answer = {key: fields[key] for key in _KEYS if key in fields} | {"text": text}
    is_plain = not _is_list(answer.get("intent")) and not isinstance(answer.get("slots"), dict)
    if is_plain and not intent_field and answer.keys() == fields.keys():
        return answer
    for key in fields.keys() - {*_KEYS, "intents"}:
        if meant := _meant(key):
            raise InputError(f'{key!r} is not a key of an answer. Is it "{meant}"?')
    for name in ("slots", "entities"):
        if isinstance(named := fields.get(name), dict) and (named or name != "slots"):
            spans = ((n, v if isinstance(v, dict) else {"value": v}) for n, v in named.items())
            fields = fields | {"slots": None, "entities": [span | {"name": n} for n, span in spans]}
            answer.pop("slots", None)
    marked = [name for name in _SPANS if _is_list(fields.get(name), list | tuple | dict)]
    if fields.get("entities") and "entities" not in marked:
        raise InputError('"entities" must be a list, with the offsets of each')
    if marked:
        answer[MARKED] = next(filter(None, map(fields.get, marked)), [])
    for group in [[intent_field]] if intent_field else _INTENTS:
        given = {n: field_of(fields, n) for n in group if n not in marked}
        given = {name: value for name, value in given.items() if value not in (None, "")}
        if len(set(map(repr, given.values()))) > 1:
            both = '" or "'.join(given)
            raise InputError(f'the intent could be "{both}"; name one with --intent-field')
        if given or "intent" in fields:
            answer |= _one_intent(next(iter(given.values()), None))
            break
    if MARKED in answer or NOTE in answer or ("intent" in answer and "intent" not in fields):
        answer[FOREIGN] = True
    return answer


def _one_intent(label: Any) -> Item:
    if isinstance(label, dict):  # spaCy marks each category, and Rasa's parser adds a confidence
        label = label.get("name") or [name for name, chosen in label.items() if chosen]
    if isinstance(label, list) and len(label) > 1:
        return {"intent": None, NOTE: "Examples whose intents are left out, as an answer has one"}
    label = next(iter(label), None) if isinstance(label, list) else label
    return {"intent": str(label) if type(label) is int else label}


def slot_of(span: Any, text: str) -> Any:
    """As an answer's slot. What is not a span is left for `check_answer` to refuse."""
    if isinstance(span, list | tuple):
        span = dict(zip(("start", "end", "name"), span, strict=False))
    if not isinstance(span, Mapping) or (type(span) is dict and span.keys() <= _SLOT_KEYS):
        return span
    fields = {plain_name(key).removesuffix("_offset"): value for key, value in span.items()}
    names = (field_of(fields, key) for key in ("entity", "name", "label", "labels.0", "type"))
    name, role = next(filter(None, names), None), fields.get("role")
    slot = {key: fields[key] for key in ("start", "end", "text", "value") if key in fields}
    if _is_list(fields.get("span"), int):
        slot |= dict(zip(("start", "end"), fields["span"], strict=False))
    if "end" not in slot and (said := str(slot.get("text") or slot.get("value") or "")):
        places = list(re.finditer(rf"(?<![a-z\d]){re.escape(said)}(?![a-z\d])", text, re.I))
        if len(places) == 1:  # so it needs no offsets
            slot |= {"start": places[0].start(), "end": places[0].end(), "text": places[0][0]}
    with suppress(KeyError, TypeError):
        if text[slot["start"] : slot["end"]] == slot["value"]:
            slot["text"] = slot.pop("value")
    return slot | {"name": f"{name}.{role}" if name and role else name}


def _label_studio(task: dict[str, Any], annotation: Any) -> dict[str, Any]:
    results = [field_of(result, "value") for result in _list(annotation, "result")]
    spans = [result for result in results if field_of(result, "labels")]
    intents = [choice for result in results for choice in _list(result, "choices")]
    return task["data"] | {"entities": spans} | ({"intent": intents} if intents else {})


def _rasa_values(data: Any) -> Iterator[Item]:
    for kind, table, name, texts in (
        ("synonym", "entity_synonyms", "value", "synonyms"),
        ("lookup", "lookup_tables", "name", "elements"),
    ):
        for entry in _list(data, table):
            yield from ({kind: field_of(entry, name), "text": text} for text in _list(entry, texts))
            if isinstance(field_of(entry, texts), str):
                yield {NOTE: "Lookups that name a file, which is read only as lookups/SLOT.txt"}
    yield from ({NOTE: REGEXES} for _ in _list(data, "regex_features"))


def _list(value: Any, name: str) -> list[Any]:
    return found if isinstance(found := field_of(value, name), list) else []


def _is_list(value: Any, kind: Any = object) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


@lru_cache(maxsize=64)
def _meant(key: str) -> str | None:
    """Other keys are ignored, but one that is misspelt would lose its labels in silence."""
    return next(iter(get_close_matches(key, _KEYS, 1, cutoff=0.82)), None)
