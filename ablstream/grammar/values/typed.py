"""Numbers, durations and times, as libraries read them. None unless every word was read.

OVOS knows the most spoken forms, and says which words it left over. dateparser refuses a word that
it does not know, but may drop a number. Each checks the other.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time, timedelta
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
_LOPSIDED = datetime(2000, 3, 15, second=1)  # months, years and noon differ on its sides


def read(text: str, type: Type, language: str, now: datetime | None = None) -> Value:
    """A number, seconds, or an ISO 8601 date or time. `now` without a zone is local time."""
    require_libraries()
    text = " ".join(text.lower().split())
    if len(text) > _LONGEST:
        return None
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
    from ovos_date_parser import extract_datetime

    if _amount(text, "number", language) is not None:  # an hour, a day or a year
        return None
    clock = now.replace(tzinfo=None)
    spoken = _whole(lambda text: extract_datetime(text, language, clock), text)
    spoken = spoken.replace(tzinfo=None) if spoken else _on_the_clock(text, language, clock)
    written, period = _written(text, language, clock, "future")
    if written and period not in ("day", "time"):
        # "Next week" is no one day. But it also takes the 7 of "at 7" for a month.
        if not _DIGITS.search(_in_digits(text, language)) or (spoken and spoken.day == 1):
            return None
        written = None
    if not (found := spoken or written) or (written and written.date() != found.date()):
        return None
    if period == "day" if written else found.time() == time():
        return found.date().isoformat()
    return (found.replace(tzinfo=now.tzinfo) if now.tzinfo else found.astimezone()).isoformat()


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
    from dateparser import DateDataParser

    def parse(text: str) -> tuple[datetime | None, str]:
        settings = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": side, "RETURN_TIME_AS_PERIOD": True}
        try:
            known = DateDataParser(locales=[language], settings=settings).get_date_data(text)
        except ValueError:  # it lists no locale for a language's main region, such as en-US
            known = DateDataParser([language.split("-")[0]], settings=settings).get_date_data(text)
        return known.date_obj, known.period

    text = _in_digits(text, language)
    found = _attempt(parse, text)
    is_read = found and found[0] and not found[0].tzinfo
    return found if is_read and not _drops_a_number(parse, text, found) else (None, "")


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
