"""Tell a phone, card or account number from dates, amounts and ranges that have as many digits."""

import re
from collections.abc import Iterator
from itertools import pairwise

LEAST_DIGITS = 7
LEAST_GROUPS = 3  # of digits, in a shorter number
INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"

_SEPARATOR = rf"[\s().,;|·\-/_\u2010-\u2015\u2212（）－，、；،{INVISIBLE}]"
# However the digits are grouped. A clock time before or after them is no part of the number.
_DIGITS = re.compile(
    r"\d(?:(?<!\d\d)\d?(?::\d\d){1,2}(?!\d)"
    rf"|((?:{_SEPARATOR}*+\d){{{LEAST_DIGITS - 1},}}(?!\d|:\d\d(?!\d))))"
)
# A PIN as a recogniser spaces it. No word of it has enough digits to be held back as a code.
_SPELLED = re.compile(
    r"\d(?<!\d\d)(?<!\d[.:,/-]\d)(?:(?:,? \d){3,}|\d(?:,? \d\d){2,})(?![.:,/-]?\d)"
)
_GROUP = re.compile(r"\d+")

# These are matched against the number in ASCII digits, and only between spaces.
_DAY, _YEAR, _CENTS = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d", r"[.,]\d\d?"
_START, _END = r"(?<![^\s(])", r"(?![^\s,;)]|[,;]\S)"
_DATE = re.compile(
    rf"{_START}(?:{_YEAR}([-/.]){_DAY}\1{_DAY}|{_DAY}([-/.] ?){_DAY}\2{_YEAR}){_END}"
)
_AMOUNTS = (
    rf"[1-9]\d{{0,2}}(?:,\d\d\d?){{0,2}},\d{{3}}(?:{_CENTS})?",
    rf"[1-9]\d?(?:[.\s]\d{{3}}){{0,2}}[.\s](?:\d00|\d{{3}}{_CENTS})",
    rf"(?:0|[1-9]\d{{0,6}}){_CENTS}",
    r"[1-9]\d{0,2}0{4,6}",
)
_AMOUNT = rf"(?:{'|'.join(_AMOUNTS)})"
_VALUE = re.compile(
    rf"{_START}(?:{_AMOUNT}(?:[-\u2013]{_AMOUNT})?|{_DAY},? {_YEAR}|{_DAY}/{_DAY}/\d\d){_END}"
)
_PAIR = re.compile(rf"{_START}([1-9]\d{{0,5}})( ?[-/\u2013\u2212] ?)([1-9]\d{{0,5}}){_END}")
_CHAIN = re.compile(r"\d( [-/\u2013\u2212] )\d+\1\d+\1\d")  # a card's groups, and not two sums
_LIST = re.compile(r"[1-9]\d{1,5}(?:[,;、，]\s?[1-9]\d{1,5})+")
_BESIDE_VALUES = 2  # numbers under 100, such as an hour and a party size
_CLOSE = 30  # a list that spans no more is one of seats, rooms or years


def find_private_numbers(text: str) -> list[tuple[int, int]]:
    """The start and end of each number that should be hidden, in order. Some may overlap."""
    spelled = (match.span() for match in _SPELLED.finditer(text) if not _is_series(match[0]))
    return sorted([*_find_long_numbers(text), *spelled])


def _is_series(number: str) -> bool:
    """Such as "10 20 30", or "2, 5, 6, 9"."""
    steps = {b - a for a, b in pairwise(map(int, _GROUP.findall(number)))}
    return min(steps) > 0 if "," in number else len(steps) == 1 and 0 not in steps


def _find_long_numbers(text: str) -> Iterator[tuple[int, int]]:
    for match in _DIGITS.finditer(text):
        if not match[1]:
            continue
        number = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), match[0])
        undated = _DATE.sub(lambda date: "d" * len(date[0]), number)
        if not _is_ordinary(undated):
            for rest in _DIGITS.finditer(undated):
                yield match.start() + rest.start(), match.start() + rest.end()


def _is_ordinary(number: str) -> bool:
    if _LIST.fullmatch(number):
        items = list(map(int, _GROUP.findall(number)))
        is_round = len(items) <= 3 and not any(item % 10 for item in items)
        if all(a < b for a, b in pairwise(items)) and (is_round or items[-1] - items[0] <= _CLOSE):
            return True
    rest = _VALUE.sub("", number)
    if not _CHAIN.search(rest):
        rest = _PAIR.sub(lambda pair: "" if _is_range_or_sum(pair) else pair[0], rest)
    beside = _GROUP.findall(rest)
    return len(beside) <= _BESIDE_VALUES and all(len(group) <= 2 for group in beside)


def _is_range_or_sum(pair: re.Match[str]) -> bool:
    low, high = int(pair[1]), int(pair[3])
    if low % 10 == 0 and (high % 10 == 0 or high % 100 == 99):
        return True
    if 1900 <= low <= 2099 and 1900 <= high <= 2099:
        return True
    like_a_phone = (len(pair[1]), len(pair[3])) == (3, 4) or len(pair[1] + pair[3]) > 8
    return len(pair[2]) == 3 and not like_a_phone
