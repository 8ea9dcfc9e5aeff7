"""The privacy rule: what may leave the daemon."""

from typing import Any

PUBLIC_UTTERANCES = 3
PUBLIC_REPEATS = 10


def is_public(utterances: Any, repeats: Any = 0) -> Any:
    """Whether something in this many different utterances may be published. Takes arrays too.

    `repeats` is how often the commonest of those utterances was said.
    """
    return (utterances >= PUBLIC_UTTERANCES) | (repeats >= PUBLIC_REPEATS)
