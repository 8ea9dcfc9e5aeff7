"""The endpoint that Rasa calls when endpoints.yml has `nlu: url:`."""

import re
from contextlib import suppress
from typing import Any

import orjson
from fastapi import HTTPException, Request, Response

from ablstream.export.words.names import rasa_intent
from ablstream.grammar.analysis import Analysis
from ablstream.limits import MAX_HEAD_BYTES
from ablstream.serve.access import RASA_PATH, bearer_token
from ablstream.serve.bodies import read_body
from ablstream.serve.replies import reply, slot_values
from ablstream.serve.routes.router import Parsing, Router, takes

router = Router("parsing")

# A button sends its meaning, as /intent@confidence{"entity": "value"}.
_BUTTON = re.compile(r"\s*/([^\s{@]+)\s*(?:@([01](?:\.[0-9]*)?|\.[0-9]+)\s*)?(\{.*\})?\s*", re.S)
_EXAMPLE = {"text": "fly to rome", "message_id": "the sender", "token": "the read token"}


@router.post(RASA_PATH, openapi_extra=takes({"application/json": {"examples": [_EXAMPLE]}}))
async def parse_for_rasa(request: Request, service: Parsing) -> Response:
    """What Rasa's own server answers. The token may also be in the body, or in `?token=`."""
    # The sender is not known yet, so the body may be no larger than a request's head.
    asked = _as_object(await read_body(request, MAX_HEAD_BYTES))
    token = str(asked.get("token") or request.query_params.get("token", "")).strip().encode()
    token = token or bearer_token(dict(request.headers.raw))
    if refusal := service.access.refuse_token(("read",), token):
        return refusal
    text, sender = asked.get("text"), asked.get("message_id")
    if not isinstance(text, str):
        raise HTTPException(400, 'The body is JSON in UTF-8, such as {"text": "fly to rome"}.')
    if button := _BUTTON.fullmatch(text):
        return _reply(text, *_pressed(button))
    analysis = await service.understand("rasa", text, None if sender is None else str(sender))
    return _reply(text, *_understood(analysis))


Meaning = tuple[list[tuple[str, float]], list[dict[str, Any]]]  # intents in order, and entities


def _pressed(button: re.Match[str]) -> Meaning:
    entities = [
        {"entity": name, "value": value, "start": button.start(3), "end": button.end(3)}
        for name, values in _as_object(button[3] or "").items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return [(button[1], float(button[2] or 1))], entities


def _understood(analysis: Analysis) -> Meaning:
    guess = analysis.intent
    ranking = [(guess.name, guess.confidence)] if guess and guess.name else []
    ranking += analysis.alternatives
    if not analysis.accepted:  # Rasa's two-stage fallback offers the second in the ranking
        ranking.insert(0, ("nlu_fallback", 1 - ranking[0][1] if ranking else 1.0))
    entities = []
    for name, value, slot in slot_values(analysis):
        entity, _, role = name.partition(".")
        named = {"entity": entity, "role": role} if entity and role else {"entity": name}
        entities.append(named | {"value": value, "start": slot.start, "end": slot.end})
    return ranking, entities


def _reply(text: str, ranking: list[tuple[str, float]], entities: list[dict[str, Any]]) -> Response:
    intents = [{"name": _retrieval(name)[0], "confidence": sure} for name, sure in ranking]
    parsed = {"text": text, "intent": intents[0], "entities": entities, "intent_ranking": intents}
    intent, key = _retrieval(ranking[0][0])
    if key:
        full = f"{intent}/{key}"
        response = {"intent_response_key": full, "utter_action": f"utter_{full}"}
        selected = {"response": response | {"confidence": ranking[0][1]}, "ranking": []}
        parsed["response_selector"] = {"all_retrieval_intents": [intent], intent: selected}
    return reply(parsed)


def _retrieval(name: str) -> tuple[str, str]:
    """The intent as it is exported, and its response's key, if it has one."""
    intent, _, key = (name := rasa_intent(name)).partition("/")
    return (intent, key) if intent and key else (name, "")


def _as_object(content: str | bytes) -> dict[str, Any]:
    with suppress(orjson.JSONDecodeError):
        if isinstance(value := orjson.loads(content), dict):
            return value
    return {}
