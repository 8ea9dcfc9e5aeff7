"""Write answers as Rasa's NLU YAML, which text/rasa.py reads back."""

import json
import re
from collections.abc import Iterable
from itertools import groupby

from ablstream.learn.answers import Row

SYNTAX = re.compile(r"[\[\]\\]")


def write_rasa(rows: Iterable[Row]) -> str:
    """Every row needs an intent."""
    lines = ['version: "3.1"', "nlu:"]
    for intent, group in groupby(sorted(rows, key=lambda r: r["intent"]), lambda r: r["intent"]):
        lines += [f"- intent: {json.dumps(intent, ensure_ascii=False)}", "  examples: |"]
        lines += [f"    - {_annotated(row)}" for row in group]
    return "\n".join([*lines, ""])


def _annotated(row: Row) -> str:
    # The format has no escapes, so what it cannot hold becomes a space.
    text = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in row["text"])
    text = SYNTAX.sub(" ", text)
    for slot in reversed(row.get("slots", ())):
        start, end, name = slot["start"], slot["end"], slot["name"]
        entity, _, role = name.partition(".")
        keys = {"entity": entity, "role": role} if entity and role else {"entity": name}
        label = json.dumps(keys, ensure_ascii=False)
        label = re.sub(r"(?<=.)[\[\]{}](?=.)", lambda match: f"\\u{ord(match[0]):04x}", label)
        label = f"({name})" if re.fullmatch(r"[\w -]+", name) else label
        text = f"{text[:start]}[{text[start:end]}]{label}{text[end:]}"
    return text.strip()
