"""Hide personal details. Each is overwritten with a marker, so character offsets still hold."""

import re

import regex

# Unicode reserves these noncharacters for a program's internal use.
EMAIL, URL, NUMBER = "\ufdd0", "\ufdd1", "\ufdd2"
PLACEHOLDER_OF = {EMAIL: "<email>", URL: "<url>", NUMBER: "<number>"}

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ーｰ]"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"

# Seven digits or more, however they are grouped, but not the hour of a time that follows.
_LONG_NUMBER = re.compile(
    rf"\d(?:[\s().\-/_\u2010-\u2015\u2212（）－{INVISIBLE}]*+\d){{6,}}(?!\d|:\d\d(?!\d))"
)
_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_DATE = re.compile(rf"{_YEAR}([-/.]){_DAY}\1{_DAY}|{_DAY}([-/.]){_DAY}\2{_YEAR}")
_OTHER_ASCII = bytes(set(range(128)) - set(b"0123456789\n"))
_NOT_SPACE = re.compile(r"\S")

# The look-behinds start each attempt at the start of a run, which keeps the search linear.
_LOCAL = rf"[{LETTER}._%+'’=\-{NUMBER}{INVISIBLE}]"
_LABEL = rf"[{LETTER}_\-{NUMBER}{INVISIBLE}]"
_REST = r"[^\s\x1c-\x1f]+"  # up to where str.split would stop
_EMAIL = regex.compile(
    rf"(?:(?<!{_LOCAL}){_LOCAL}++|{UNSPACED}{{1,64}}+)[@＠]{_LABEL}++(?:\.{_LABEL}++)+", regex.V1
)
_URL = regex.compile(
    rf"(?:[a-z]{{2,12}}://|(?<!{_LABEL})www\.){_REST}"
    rf"|(?<!{_LABEL}|{_LABEL}\.)(?:{_LABEL}++\.)++"
    rf"(?:[a-z]{{2,24}}(?::\d+)?[/?]{_REST}|(?:com|org|net|edu|gov|io)(?!{LETTER}))",
    regex.V1 | regex.IGNORECASE,
)


def hide_numbers(text: str, keep_spaces: bool) -> str:
    def overwrite(match: re.Match[str]) -> str:
        if _DATE.fullmatch(match[0]):
            return match[0]
        return _NOT_SPACE.sub(NUMBER, match[0]) if keep_spaces else NUMBER * len(match[0])

    return _LONG_NUMBER.sub(overwrite, text)


def hide_all_numbers(texts: list[str], keep_spaces: bool) -> list[str]:
    """Searches only the texts with seven bytes that may belong to digits, which few have."""
    digits = "\n".join(texts).encode(errors="replace").translate(None, _OTHER_ASCII).split(b"\n")
    if len(digits) != len(texts):  # some text holds a line break
        return [hide_numbers(text, keep_spaces) for text in texts]
    pairs = zip(texts, digits, strict=True)
    return [hide_numbers(text, keep_spaces) if len(own) >= 7 else text for text, own in pairs]


def hide_addresses(text: str) -> str:
    """E-mail addresses and URLs. Neither holds a space, so `text` may be one word or many."""
    if "@" in text or "＠" in text:
        text = _EMAIL.sub(lambda match: EMAIL * len(match[0]), text)
    if "." in text or "://" in text:
        text = _URL.sub(lambda match: URL * len(match[0]), text)
    return text
