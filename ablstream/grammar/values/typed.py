"""Numbers, durations and times, as libraries read them. None unless every word was read.

OVOS knows the most spoken forms, and says which words it left over. dateparser refuses a word that
it does not know, but may drop a number. Each checks the other.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import product
from typing import Any, Literal
from zoneinfo import ZoneInfo

from ablstream.errors import InputError

Type = Literal["number", "duration", "datetime"]
Value = str | int | float | None

_LIBRARIES = ("babel", "dateparser", "ovos_date_parser", "ovos_number_parser", "text_to_num")
_LONGEST = 100  # characters. The libraries' patterns are slow on much more
_DIGITS = re.compile(r"\d+")
_IN_FIGURES = re.compile(
    r"\d[-/.]\d+[-/.]|\d[-/]\d|\d[月월] ?\d"
)  # a date, in its language's own order
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)\b")
_BARE = re.compile(r"[\d ]+")
_HALF = re.compile(r"\d ?([ap])\.?m\b")
_PADDED = re.compile(r"(?<![\d:.])0\d:\d")  # as a clock of 24 hours has the morning
_WIDTHS = ("wide", "abbreviated")
_LOPSIDED = datetime(2000, 3, 15, second=1)  # months, years and noon differ on its sides


def read(text: str, type: Type, language: str, now: datetime | None = None) -> Value:
    """A number, seconds, or an ISO 8601 date or time. `now` without a zone is local time."""
    require_libraries()
    text = " ".join(text.lower().split())
    if len(text) > _LONGEST:
        return None
    text = text if type == "number" else _attempt(_ungrouped, text, language)
    if type == "datetime":
        return _attempt(_moment, text, language, now or datetime.now().replace(microsecond=0))
    found = _amount(text, type, language)
    if found is None or not abs(found) < 2**53:  # JSON holds no more
        return None
    return int(found) if found == int(found) else float(found)


def read_now(now: str | datetime) -> datetime:
    """ISO 8601, perhaps with a zone's name, as in 2027-03-01T09:00[Europe/Oslo]."""
    if isinstance(now, datetime):
        return now
    moment, _, zone = now.removesuffix("]").partition("[")
    try:
        found = datetime.fromisoformat(moment)
        if zone and found.tzinfo:
            return found.astimezone(ZoneInfo(zone))
        return found.replace(tzinfo=ZoneInfo(zone)) if zone else found
    except (ValueError, KeyError, OSError, OverflowError):
        raise InputError(
            f"{now!r:.80} is no time like 2027-03-01T09:00+01:00 or 2027-03-01T09:00[Europe/Oslo]."
        ) from None


def check_language(language: str) -> None:
    require_libraries()
    from babel import Locale

    if _attempt(Locale.parse, language, "-") is None:
        raise InputError(f"{language!r:.40} is no language tag, such as en or pt-BR.")


@lru_cache
def require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise InputError("A slot's type needs: pip install 'ablstream[values]'")


def _attempt(call: Callable[..., Any], *arguments: Any) -> Any:
    """The libraries raise all kinds of error on words or languages that they do not expect."""
    with suppress(Exception):
        return call(*arguments)


@lru_cache(1 << 12)
def _amount(text: str, type: Type, language: str) -> Any:
    return _attempt(_number if type == "number" else _seconds, text, language)


def _ungrouped(text: str, language: str) -> str:
    """dateparser takes the comma of "1,000 minutes" for a decimal point."""
    from babel.numbers import get_group_symbol

    mark = re.escape(get_group_symbol(language.replace("-", "_")))
    return re.sub(rf"(?<=\d){mark}(?=\d{{3}}\b)", "", text)


def _number(text: str, language: str) -> Any:
    from babel.numbers import parse_decimal
    from ovos_number_parser import numbers_to_digits

    if _DIGITS.search(text):  # 1.200 is over a thousand in German
        return float(parse_decimal(text, language.replace("-", "_"), strict=True))
    digits = numbers_to_digits(text, language)
    return float(digits) if _DIGITS.search(digits) else None


def _seconds(text: str, language: str) -> float | None:
    from ovos_date_parser import extract_duration

    # A length of time, unlike a time, can be read backwards as well.
    now = _LOPSIDED
    later, earlier = (_written(text, language, now, side)[0] for side in ("future", "past"))
    if later and earlier and later > now > earlier:
        return (later - now).total_seconds() if later - now == now - earlier else None
    spoken = _whole(lambda text: extract_duration(text, language), text)
    return spoken.total_seconds() if spoken else None


def _moment(text: str, language: str, now: datetime) -> str | None:
    digits = _in_digits(text, language)
    if _BARE.fullmatch(digits) or _amount(text, "number", language) is not None:
        return None  # an hour, a day or a year
    found = _agreed(text, language, now.replace(tzinfo=None))
    if not (found and _fits(found, digits, language)):
        return None
    if isinstance(found, datetime):
        found = found.replace(tzinfo=now.tzinfo) if now.tzinfo else found.astimezone()
    return found.isoformat()


def _agreed(text: str, language: str, now: datetime) -> date | None:
    """A day or a time, unless the libraries name different days."""
    digits = _in_digits(text, language)
    spoken = _whole(partial(_spoken, language=language, now=now), text)
    spoken = spoken or _on_the_clock(text, language, now)
    spoken = spoken if spoken and _fits(spoken, digits, language) else None
    written, period = _written(text, language, now, "future")
    if written and period not in ("day", "time"):  # "next week" is no one day, but "in 2 weeks" is
        if not _DIGITS.search(digits) or (spoken and spoken.day == 1):
            return None
        written = None
    if not written:
        return spoken.date() if spoken and spoken.time() == time() else spoken
    is_agreed = not spoken or spoken.date() == written.date()
    if period == "day":  # OVOS takes "6th" for an hour
        return written.date() if is_agreed or _is_ordinal(written.day, digits) else None
    if spoken and written - spoken == timedelta(hours=12):  # to dateparser, "7:30" is 07:30
        return spoken
    return (spoken or written) if is_agreed else None


def _fits(found: date, text: str, language: str) -> bool:
    """Beside a number, each library may pass over a weekday, a day, or the half of the day."""
    if not (numbers := set(map(int, _DIGITS.findall(text)))):
        return True
    days, months = _names(language)
    words = set(re.findall(r"[\w-]+", text))
    if any(days[word] != found.weekday() for word in words & days.keys() - months):
        return False
    if words & months and found.day not in numbers:
        return False
    if any(int(day) != found.day for day in _ORDINAL.findall(text)):
        return False
    if not isinstance(found, datetime):
        return True
    if half := _HALF.search(text):
        return (found.hour >= 12) == (half[1] == "p")
    if found.hour >= 12:
        return not _PADDED.search(text)
    part = _attempt(_spoken, re.sub(r"\S*\d\S*", "", text), language, _LOPSIDED)
    return not (part and part[0] > _LOPSIDED and part[0].hour > 12)  # such as "evening"


@lru_cache
def _names(language: str) -> tuple[dict[str, int], set[str]]:
    """Of the weekdays, with their numbers, and of the months."""
    from babel import Locale

    locale = Locale.parse(language, "-")
    days, months = (
        {name.lower().strip("."): n for width in _WIDTHS for n, name in names[width].items()}
        for names in (locale.days["format"], locale.months["format"])
    )
    return days, set(months)


def _is_ordinal(day: int, text: str) -> bool:
    return bool(re.search(rf"(?<![\d:.])0?{day}(?:[^\W\d]|\.(?!\d))", text))


def _spoken(text: str, language: str, now: datetime) -> tuple[datetime, str] | None:
    """With the words left over. For a language that it lacks, OVOS guesses, and prints so."""
    from ovos_date_parser import extract_datetime

    is_known = find_spec(f"ovos_date_parser.dates_{language.split('-')[0].lower()}")
    found = extract_datetime(text, language, now) if is_known else None
    return (found[0].replace(tzinfo=None), found[1]) if found else None


def _on_the_clock(text: str, language: str, now: datetime) -> datetime | None:
    """The next time that OVOS would say in these very words, such as "half past 7"."""
    for day in (now, now + timedelta(days=1)):
        for said in _clock_times(language).get(_as_said(text, language), ()):
            if (found := datetime.combine(day, said)) > now:
                return found
    return None


@lru_cache
def _clock_times(language: str) -> dict[str, list[time]]:
    from ovos_date_parser import nice_time

    times = defaultdict[str, list[time]](list)
    for hour, minute, has_half_of_day in product(range(24), range(5, 60, 5), (False, True)):
        moment = _LOPSIDED.replace(hour=hour, minute=minute, second=0)
        if said := _attempt(partial(nice_time, moment, language, use_ampm=has_half_of_day)):
            times[_as_said(said.lower(), language)].append(moment.time())
    return times


def _as_said(text: str, language: str) -> str:
    return _in_digits(text, language).replace(".", "")


def _whole(extract: Callable[[str], Any], text: str) -> Any:
    found, rest = _attempt(extract, text) or (None, "")
    if not found or rest.strip(" .,!?"):
        return None
    return None if _drops_a_number(lambda less: extract(less)[0], text, found) else found


def _written(text: str, language: str, now: datetime, side: str) -> tuple[datetime | None, str]:
    """With its precision."""
    text = _in_digits(text, language)
    order = "" if _IN_FIGURES.search(text) else "DMY"
    parse = partial(_dateparser, language=language, now=now, side=side, order=order)
    day, period = found = _attempt(parse, text) or (None, "")
    if not day or day.tzinfo or _drops_a_number(parse, text, found):
        return None, ""
    is_ordinal = _is_ordinal(day.day, text)
    if order and not is_ordinal and _attempt(partial(parse, order="MDY"), text) != found:
        return None, ""  # the 7 of "at 7" is neither a day nor a month
    if day.date() < now.date():  # it leaves "the 3rd" in this month, though that has passed
        month = _LOPSIDED.replace(now.year + now.month // 12, now.month % 12 + 1, 1)
        again = parse(text, now=month)[0]
        if again != day and not (again and again.second):  # "yesterday" keeps the clock's seconds
            return again if is_ordinal else None, period
    return found


def _dateparser(text: str, language: str, now: datetime, side: str, order: str) -> tuple[Any, str]:
    from dateparser import DateDataParser

    settings = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": side, "RETURN_TIME_AS_PERIOD": True}
    settings |= {"DATE_ORDER": order} if order else {}
    try:
        known = DateDataParser(locales=[language], settings=settings).get_date_data(text)
    except ValueError:  # it lists no locale for a language's main region, such as en-US
        known = DateDataParser([language.split("-")[0]], settings=settings).get_date_data(text)
    return known.date_obj, known.period


def _drops_a_number(parse: Callable[[str], Any], text: str, found: Any) -> bool:
    """Whether the result is the same with one of the numbers changed."""
    changed = (
        f"{text[: n.start()]}{int(n[0]) ^ 1 or 2:0{len(n[0])}}{text[n.end() :]}"
        for n in _DIGITS.finditer(text)
    )
    return any(_attempt(parse, other) == found for other in changed)


def _in_digits(text: str, language: str) -> str:
    from text_to_num import alpha2digit

    return _attempt(alpha2digit, text, language.split("-")[0], 0) or text
