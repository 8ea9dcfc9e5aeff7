"""What a snapshot makes of utterances, in the form of answers."""

from typing import Any

from ablstream.grammar.snapshot import Snapshot


def guess(snapshot: Snapshot, texts: list[str]) -> list[dict[str, Any]]:
    """Each is an answer as it stands, with the likeliest named intent.

    `acted` says whether a dialog system would act on that. What has no name is under `intent_id`
    and `values`.
    """
    guesses = []
    for text, analysis in zip(texts, snapshot.parser.parse(texts), strict=True):
        parsed = analysis.to_dict()
        intent = parsed.get("intent") or {}
        named = intent if intent.get("name") else next(iter(parsed["alternatives"]), intent)
        slots = [{k: slot[k] for k in ("start", "end", "name", "text")} for slot in parsed["slots"]]
        guesses.append(
            {
                "text": text,
                "intent": named.get("name"),
                "slots": [slot for slot in slots if slot["name"]],
                "intent_id": intent.get("id"),
                "confidence": named.get("confidence"),
                "acted": parsed["accepted"] and intent.get("name") is not None,
                "values": [slot for slot in slots if not slot["name"]],
            }
        )
    return guesses


def one_line(row: dict[str, Any]) -> str:
    """An answer or a guess, for people to read.

    >>> one_line({"text": "to rome", "intent": "fly", "slots": [dict(start=3, end=7, name="city")]})
    'to [rome](city)  -> fly'
    """
    text = row["text"]
    for slot in reversed(row.get("slots", ())):
        start, end = slot["start"], slot["end"]
        text = f"{text[:start]}[{text[start:end]}]({slot['name']}){text[end:]}"
    intent = row.get("intent") or row.get("intent_id")
    sureness = f" ({row['confidence']:.0%})" if row.get("confidence") is not None else ""
    return " ".join(text.split()) + (f"  -> {intent}{sureness}" if intent else "")
