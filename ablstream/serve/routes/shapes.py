"""Bodies and answers as OpenAPI describes them. The routes decode and encode their own."""

from typing import Any, get_args

from ablstream.text.batch import Reason

JSON_LINES = "application/x-ndjson"
YAML = "application/yaml"

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
BOOLEAN = {"type": "boolean"}


def list_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def answers(
    schema: dict[str, Any], media_type: str = "application/json"
) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": "Done.", "content": {media_type: {"schema": schema}}}}


def takes(schemas: dict[str, Any]) -> dict[str, Any]:
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    return {"requestBody": {"required": True, "content": content}}


_RECORD = {"anyOf": [STRING, object_of(text=STRING)]}
_RECORDS = {
    "anyOf": [_RECORD, list_of(_RECORD), object_of(sentences=list_of(_RECORD))],
    "examples": [["fly to rome", "fly to new york"]],
}
TAKES_RECORDS = takes(
    {
        "text/plain": STRING | {"description": "One utterance a line."},
        "application/json": _RECORDS,
        JSON_LINES: _RECORD,
        "application/msgpack": _RECORDS,
    }
) | {
    "parameters": [
        {"name": name, "in": "query", "schema": STRING, "description": description}
        for name, description in {
            "text_field": "The field of an object that holds the utterance.",
            "speaker_field": "The field that tells who spoke.",
            "where": "FIELD=VALUE, which a record must have. May be repeated.",
            "line_pattern": "A regular expression for a line, with a group named text.",
            "encoding": "Of the text, if Content-Type names no charset.",
            "input_format": "How the records are written, if Content-Type does not say.",
        }.items()
    ]
}

_SLOTS = list_of(object_of(start=INTEGER, end=INTEGER, name=STRING))
_ANSWER = object_of(text=STRING, intent=STRING, slots=_SLOTS, public=BOOLEAN)
TAKES_LABELLED = takes(
    {
        JSON_LINES: _ANSWER,
        "application/json": list_of(_ANSWER),
        YAML: STRING | {"description": "Rasa's NLU training data."},
    }
)

RECEIPT = object_of(
    accepted=INTEGER,
    skipped=INTEGER | {"description": "Records without a word, or not a user's."},
    rejected=list_of(
        object_of(
            index=INTEGER | {"description": "The record's place in the body, from 0."},
            reason={"enum": list(get_args(Reason))},
            detail=STRING,
        )
    ),
)

_SPANS = list_of({"type": "array", "prefixItems": [INTEGER, INTEGER, STRING]})
ANALYSIS = object_of(
    tokens=list_of(STRING),
    intent=object_of(id=STRING, name={"type": ["string", "null"]}, confidence=NUMBER)
    | {"type": ["object", "null"]},
    alternatives=list_of(object_of(name=STRING, confidence=NUMBER)),
    slots=list_of(object_of(start=INTEGER, end=INTEGER, text=STRING)),
    score=NUMBER,
    accepted=BOOLEAN,
    brackets=_SPANS,
    phrases=_SPANS,
)

_VERSION = {"type": ["integer", "null"]}
STATUS = object_of(
    sentences=INTEGER, words=INTEGER, retained=INTEGER, rejected=INTEGER, snapshot=_VERSION
)
SNAPSHOTS = object_of(
    latest=_VERSION,
    held=_VERSION,
    snapshots=list_of(object_of(version=INTEGER, created=NUMBER, size=INTEGER)),
    formats=list_of(STRING),
)
PUBLISHED = object_of(version=_VERSION)
