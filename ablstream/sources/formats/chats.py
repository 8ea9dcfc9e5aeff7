"""Mark the turns of a conversation in one record, which a later record may repeat."""

from typing import Any

from ablstream.sources.formats.fields import Shape, plain_name
from ablstream.text.batch import ChatStart

PROMPTS = {"system", "developer"}
BOTS = {"assistant", "bot", "chatbot", "agent", "model", "ai", "gpt"}
_REPLY_START = 200  # characters that tell one reply from another


class Chat(list[Any]):
    """The turns of one conversation, and the ids that tell it from others."""

    owner = ""


def chat_start(
    chat: Chat, turns: list[tuple[Any, Shape | None]], texts: list[str], speakers: list[str]
) -> ChatStart:
    """`texts` and `speakers` are what was picked from each of the `turns`."""
    start, role = ChatStart(texts[0]), ""
    start.turns = []
    for place, (turn, shape) in enumerate(turns):
        if texts[place]:
            start.turns.append((place, f"user {speakers[place]}", texts[place]))
            role = "user"
        elif shape:
            role = plain_name(turn.get(shape.role or shape.event, "bot"))
            if role not in PROMPTS:  # these change between requests, as with the time of day
                start.turns.append((place, role, str(turn.get(shape.text) or "")[:_REPLY_START]))
    start.owner, start.is_answered = chat.owner, role in BOTS
    return start


def marked(text: str, instead_of: str) -> str:
    """The text, which marks the start of a chat if the one that it replaces did."""
    if not isinstance(instead_of, ChatStart):
        return text
    vars(start := ChatStart(text)).update(vars(instead_of))
    return start
