"""The demo's sample stream: synthetic requests to a voice assistant, drawn from demo.toml."""

import random
import re
import tomllib
from importlib.resources import files
from typing import Any, TypeVar

Option = TypeVar("Option")

# A value, a choice or an optional part that holds no other, so that they resolve inside out.
_INNERMOST = re.compile(r"\{(\w+)(?::(\w+))?\}|\(([^(){}\[\]]*)\)|\[([^(){}\[\]]*)\]")
_SLOT = re.compile(r"<(\w+)=([^>]*)>")


def sample_stream(count: int = 4000, seed: int = 0) -> list[str]:
    """`count` utterances. The same seed gives the same stream, and a longer one begins with it."""
    return [answer["text"] for answer in sample_answers(count, seed)]


def sample_answers(count: int = 4000, seed: int = 0) -> list[dict[str, Any]]:
    """The same utterances, with the intent and the slots of the template that made each."""
    data = tomllib.loads(files("ablstream").joinpath("demo.toml").read_text(encoding="utf-8"))
    topics = [list(templates.items()) for templates in data["templates"].values()]
    rng = random.Random(seed)

    def draw(options: list[Option]) -> Option:
        """Skewed towards the first options. Only `random()` is the same in every Python."""
        return options[int(len(options) * rng.random() ** 1.4)]

    def resolve(part: re.Match[str]) -> str:
        name, role, choices, optional = part.groups()
        if not name:
            return draw(choices.split("|") if choices else [optional, ""])
        value, before = draw(data["values"][name]), part.string[: part.start()]
        is_within_slot = before.count("<") > before.count(">")
        return value if name in data["wording"] or is_within_slot else f"<{role or name}={value}>"

    def answer() -> dict[str, Any]:
        (text, intent), unresolved = draw(draw(topics)), 1
        while unresolved:
            text, unresolved = _INNERMOST.subn(resolve, text)
        text, slots = " ".join(text.split()), []
        while slot := _SLOT.search(text):
            slots.append(
                {"start": slot.start(), "end": slot.start() + len(slot[2]), "name": slot[1]}
            )
            text = text[: slot.start()] + slot[2] + text[slot.end() :]
        return {"text": text, "intent": intent, "slots": slots}

    return [answer() for _ in range(count)]
