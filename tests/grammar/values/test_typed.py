"""Spoken forms, by which the libraries were chosen. None is one that they do not read whole."""

import subprocess
import sys

import pytest

from ablstream.errors import InputError
from ablstream.grammar.values.typed import check_language, read, read_now

NOW = read_now("2027-01-06T10:00[Europe/Berlin]")  # a Wednesday

NUMBERS = {
    "en": {
        "two": 2,
        "Twenty-one": 21,
        "two thousand three hundred": 2300,
        "zero": 0,
        "2.5": 2.5,
        "1,200": 1200,
        "minus four": -4,
        "-4": -4,
        "two and a half": 2.5,
        "three point five": 3.5,
        "two or three": None,
        "two people": None,
        "one two three": None,
        "2,5": None,
        "third": None,
        "nan": None,
        "infinity": None,
        "1e999": None,
        "a dozen": None,
    },
    "de": {"einundzwanzig": 21, "2,5": 2.5, "1.200": 1200, "drei komma fünf": 3.5, "eine": 1},
    "fr": {"quatre-vingt-dix-sept": 97, "vingt et un": 21},
    "es": {"treinta y dos": 32},
    "pt-BR": {"vinte e um": 21},
    "ru": {"двадцать один": 21},
    "tr": {"yirmi bir": 21},
    "ar": {"خمسة": 5},
}
DURATIONS = {
    "en": {
        "ten minutes": 600,
        "half an hour": 1800,
        "an hour": 3600,
        "two and a half hours": 9000,
        "one hour and twenty minutes": 4800,
        "90 seconds": 90,
        "5 min": 300,
        "1.5 hours": 5400,
        "2 weeks": 1209600,
        "1,000 minutes": 60000,
        "an hour and a half": None,
        "a few minutes": None,
        "ten": None,
        "2 or 3 hours": None,
        "two months": None,
        "ten minutes ago": None,
        "tomorrow": None,
        "7 pm": None,
        "friday": None,
        "noon": None,
    },
    "de": {
        "zehn minuten": 600,
        "eine halbe stunde": 1800,
        "1,5 stunden": 5400,
        "anderthalb stunden": None,
    },
    "fr": {"deux heures": 7200, "une heure et demie": None},
    "es": {"media hora": 1800, "una hora y media": None},
    "it": {"dieci minuti": 600},
}
TIMES = {
    "en": {
        "tomorrow": "2027-01-07",
        "March 3rd": "2027-03-03",
        "the third of march": "2027-03-03",
        "friday": "2027-01-08",
        "the 15th": "2027-01-15",
        "2027-03-04": "2027-03-04",
        "in two days": "2027-01-08",
        "seven pm": "2027-01-06T19:00:00+01:00",
        "9 am": "2027-01-07T09:00:00+01:00",
        "at 7": "2027-01-06T19:00:00+01:00",
        "tomorrow at eight": "2027-01-07T08:00:00+01:00",
        "noon": "2027-01-06T12:00:00+01:00",
        "in ten minutes": "2027-01-06T10:10:00+01:00",
        "july 4 at 6pm": "2027-07-04T18:00:00+02:00",
        "half past 7": "2027-01-06T19:30:00+01:00",
        "quarter to eight": "2027-01-06T19:45:00+01:00",
        "quarter past seven am": "2027-01-07T07:15:00+01:00",
        "7:45": "2027-01-06T19:45:00+01:00",
        "07:45": "2027-01-07T07:45:00+01:00",
        "05.30pm": "2027-01-06T17:30:00+01:00",
        "9:45 tonight": "2027-01-06T21:45:00+01:00",
        "2027-03-04 08:30": "2027-03-04T08:30:00+01:00",
        "friday 5 february": "2027-02-05",
        "7th": "2027-01-07",
        "the 3rd": "2027-02-03",
        "3rd of this month": "2027-01-03",
        "12th at 6pm": "2027-01-12T18:00:00+01:00",
        "evening 6:30": None,
        "tomorrow 08.45pm": None,
        "sat the 18th": None,
        "the first sunday of september": None,
        "eight and nine": None,
        "six thirty": None,
        "half past 7 tomorrow": None,
        "not half past 7": None,
        "seven thirty pm": None,
        "next friday": None,
        "next week": None,
        "march": None,
        "march 2028": None,
        "7": None,
        "february 30": None,
        "tomorrow or friday": None,
        "not tomorrow": None,
        "blue": None,
    },
    "en-GB": {"3/4/2027": "2027-04-03"},
    "de": {
        "morgen um acht uhr": "2027-01-07T08:00:00+01:00",
        "halb acht": "2027-01-07T07:30:00+01:00",
        "am dritten märz": "2027-03-03",
        "übermorgen": "2027-01-08",
        "um 19:30": "2027-01-06T19:30:00+01:00",
        "heute abend 7:30": None,
    },
    "fr": {"demain à huit heures": "2027-01-07T08:00:00+01:00", "le 3 mars": "2027-03-03"},
    "es": {
        "mañana": "2027-01-07",
        "mañana a las ocho": "2027-01-07T08:00:00+01:00",
        "las ocho menos cuarto de la tarde": "2027-01-06T19:45:00+01:00",
        "el viernes": None,
    },
    "it": {"domani alle otto": "2027-01-07T08:00:00+01:00"},
    "ru": {"завтра": "2027-01-07"},
    "ja": {"3月5日": "2027-03-05"},
    "zh": {"明天": "2027-01-07", "2027年3月5日": "2027-03-05", "3月5日": None},
}


@pytest.mark.parametrize(
    ("type", "table"), [("number", NUMBERS), ("duration", DURATIONS), ("datetime", TIMES)]
)
def test_spoken_forms(type, table):
    wrong = [
        (language, text, found)
        for language, forms in table.items()
        for text, value in forms.items()
        if repr(found := read(text, type, language, NOW)) != repr(value)
    ]
    assert not wrong


def test_late_in_the_day_and_the_year():
    now = read_now("2027-12-20T22:10+01:00")
    forms = {"11:30am": "2027-12-21T11:30:00+01:00", "18th": "2028-01-18", "may 5 at 7": None}
    assert {text: read(text, "datetime", "en", now) for text in forms} == forms


def test_a_language_that_a_library_lacks_prints_nothing():
    """Its warning would go to standard output, among the lines that `parse` prints."""
    code = f"from {read.__module__} import read; assert read('내일', 'datetime', 'ko')"
    assert subprocess.check_output([sys.executable, "-c", code]) == b""


def test_a_bad_time_or_language_is_named():
    for now in ("noon", "2027-01-06T10:00[Mars/Tharsis]"):
        with pytest.raises(InputError, match="is no time"):
            read_now(now)
    with pytest.raises(InputError, match="no language tag"):
        check_language("klingon")
