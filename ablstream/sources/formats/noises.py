"""What a recogniser or a subtitler writes where nobody spoke."""

import re

_BLANK = "[BLANK_AUDIO]"  # whisper.cpp also puts it beside words
_NAMES = (
    r"(?i: *(?:blank[_ ]audio|silence|no speech|(?:background )?(?:music|noise)(?: playing)?"
    r"|applause) *)"
)
# Apart, as a pattern that begins with one fixed character is searched for much faster.
_SQUARE, _ROUND = re.compile(rf"\[{_NAMES}\]"), re.compile(rf"\({_NAMES}\)")


def without_noises(texts: list[str], keep_offsets: bool) -> list[str]:
    """A text that only names a noise becomes blank."""
    joined = "".join(texts)
    if not (
        ("[" in joined and _SQUARE.search(joined)) or ("(" in joined and _ROUND.search(joined))
    ):
        return texts
    spoken = [text if _ROUND.sub("", _SQUARE.sub("", text)).strip() else "" for text in texts]
    return spoken if keep_offsets else [text.replace(_BLANK, " ") for text in spoken]
