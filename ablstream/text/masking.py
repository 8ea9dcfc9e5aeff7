"""Hide personal details. Each is overwritten with a marker, so character offsets still hold."""

import re
from functools import cache

import regex

from ablstream.text.private_numbers import INVISIBLE, find_private_numbers

# Unicode reserves these noncharacters for a program's internal use.
EMAIL, URL, NUMBER = "\ufdd0", "\ufdd1", "\ufdd2"
PLACEHOLDER_OF = {EMAIL: "<email>", URL: "<url>", NUMBER: "<number>"}

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ーｰ]"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_NOT_SPACE = re.compile(r"\S")

# The look-behinds start each attempt at the start of a run, which keeps the search linear.
_LOCAL = rf"[{LETTER}._%+'’=\-{NUMBER}{INVISIBLE}]"
_LABEL = rf"[{LETTER}_\-{NUMBER}{INVISIBLE}]"
_REST = r"[^\s\x1c-\x1f]+"  # up to where str.split would stop
_EMAIL = rf"(?:(?<!{_LOCAL}){_LOCAL}++|{UNSPACED}{{1,64}}+)[@＠]{_LABEL}++(?:\.{_LABEL}++)+"
_URL = (
    rf"(?i)(?:[a-z]{{2,12}}://|(?<!{_LABEL})www\.(?={_LABEL})){_REST}"
    rf"|(?<!{_LABEL}|{_LABEL}\.)(?:{_LABEL}++\.)++"
    rf"(?:[a-z]{{2,24}}(?::\d+)?[/?]{_REST}|(?:com|org|net|edu|gov|io)(?!{LETTER}))"
)


@cache
def compiled(pattern: str) -> "regex.Pattern[str]":
    """At its first use, which most commands never come to."""
    return regex.compile(pattern, regex.V1)


def hide_numbers(text: str, keep_spaces: bool) -> str:
    pieces, done = [], 0
    for first, last in find_private_numbers(text):
        start, end = max(first, done), max(last, done)
        hidden = _NOT_SPACE.sub(NUMBER, text[start:end]) if keep_spaces else NUMBER * (end - start)
        pieces += [text[done:start], hidden]
        done = end
    return "".join([*pieces, text[done:]])


def hide_addresses(text: str) -> str:
    """E-mail addresses and URLs. Neither holds a space, so `text` may be one word or many."""
    if "@" in text or "＠" in text:
        text = compiled(_EMAIL).sub(lambda match: EMAIL * len(match[0]), text)
    if "." in text or "://" in text:
        text = compiled(_URL).sub(lambda match: URL * len(match[0]), text)
    return text
