"""The demo's sample stream: synthetic requests to a voice assistant, drawn from demo.toml."""

import random
import re
import tomllib
from importlib.resources import files
from typing import TypeVar

Option = TypeVar("Option")

# A value, a choice or an optional part that holds no other, so that they resolve inside out.
_INNERMOST = re.compile(r"\{(\w+)\}|\(([^(){}\[\]]*)\)|\[([^(){}\[\]]*)\]")


def sample_stream(count: int = 4000, seed: int = 0) -> list[str]:
    """`count` utterances. The same seed gives the same stream, and a longer one begins with it."""
    data = tomllib.loads(files("ablstream").joinpath("demo.toml").read_text(encoding="utf-8"))
    topics = list(data["templates"].values())
    rng = random.Random(seed)

    def draw(options: list[Option]) -> Option:
        """Skewed towards the first options. Only `random()` is the same in every Python."""
        return options[int(len(options) * rng.random() ** 1.4)]

    def resolve(part: re.Match[str]) -> str:
        name, choices, optional = part.groups()
        if name:
            return draw(data["values"][name])
        return draw(choices.split("|") if choices else [optional, ""])

    def utterance() -> str:
        text, unresolved = draw(draw(topics)), 1
        while unresolved:
            text, unresolved = _INNERMOST.subn(resolve, text)
        return " ".join(text.split())

    return [utterance() for _ in range(count)]
