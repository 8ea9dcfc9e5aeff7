import random

import msgpack
import pytest

from ablstream.demo import sample_stream
from tests.learn.learning import (
    CITIES,
    FLIGHTS,
    homes,
    learn,
    phrases_of,
    rare_words,
    slots_of,
    tangled,
)


@pytest.fixture(scope="module")
def assistant():
    return learn(sample_stream(4000))[0]


def classmates(grammar, phrase):
    return set(grammar.classes[homes(grammar)[phrase]].members)


@pytest.mark.parametrize(
    "lines",
    [FLIGHTS * 10, [f"{line} {day}" for line in FLIGHTS for day in ("today", "soon", "on monday")]],
    ids=["repeated", "varied"],
)
def test_substitutable_phrases_make_one_slot(lines):
    grammar, _ = learn(lines)
    assert classmates(grammar, "rome") == {"rome", "oslo", "new york"}
    assert slots_of(grammar, "fly to new york") == ["new york"]


def test_slots_are_told_from_wording():
    verbs = ["show me", "show me", "list"]
    grammar, _ = learn(
        [f"{v} flights from {a} to {b}" for v in verbs for a in CITIES for b in CITIES]
    )
    assert classmates(grammar, "list") == {"show me", "list"}
    assert slots_of(grammar, "show me flights from lima to new york") == ["lima", "new york"]


def test_values_that_share_a_word_are_kept_whole():
    cities = {"rome", "oslo", "new york", "new delhi", "san jose", "san diego"}
    grammar, _ = learn([f"fly to {city}" for city in sorted(cities)] * 10)
    assert classmates(grammar, "rome") == cities


def test_a_word_that_is_followed_by_one_of_two_is_joined_to_neither():
    lines = [f"turn {state} {city} lights" for state in ("on", "off") for city in CITIES]
    grammar, _ = learn([*lines, "turn off all lights"] * 10)
    assert "turn" in homes(grammar)
    assert "turn off" not in homes(grammar)


def test_a_number_is_joined_to_its_unit_and_through_a_preposition_to_its_month():
    dates = [f"{day}th of {month}" for day in range(4, 14) for month in ("may", "june", "july")]
    lines = [f"{verb} {date}" for verb in ("come on the", "book it for") for date in dates]
    grammar, _ = learn(sample_stream(12_000) + lines)
    assert "7th of may" in dict(phrases_of(grammar, "come on the 7th of may"))
    assert "7 am" in homes(grammar)


def test_a_few_verbs_are_wording_even_if_the_end_never_varies():
    verbs = ("check", "find", "list")
    grammar, _ = learn([f"{verb} {city} hotels for me" for verb in verbs for city in CITIES])
    assert slots_of(grammar, "find oslo hotels for me") == ["oslo"]


def test_a_few_values_after_many_wordings_are_a_slot():
    wordings = "fly to, take me to, go to, weather in, how far is, hotels in, trains to, time in"
    cities = ("rome", "oslo", "lima", "bern")
    grammar, _ = learn([f"{w} {city}" for w in wordings.split(", ") for city in cities] * 12)
    assert slots_of(grammar, "hotels in oslo") == ["oslo"]


def test_values_that_open_an_utterance_are_a_slot_where_verbs_come_last():
    cities, names = "ankara izmir bursa konya", "annemi babamı aliyi ayşeyi"
    lines = [f"{city} için hava nasıl" for city in cities.split()]
    grammar, _ = learn((lines + [f"{name} hemen ara" for name in names.split()]) * 12)
    assert slots_of(grammar, "bursa için hava nasıl") == ["bursa"]


def test_requests_that_share_only_their_shape_stay_apart():
    grammar, _ = learn([*FLIGHTS, "play jazz", "play rock", "play hip hop"] * 10)
    assert classmates(grammar, "jazz") == {"jazz", "rock", "hip hop"}


def test_values_with_the_same_neighbours_are_told_apart_by_topic():
    days, services = {"monday", "friday", "sunday"}, {"spotify", "deezer", "itunes"}
    trips = [f"{v} a {what} for two" for v in ("book", "find") for what in ("room", "seat", "cab")]
    songs = [f"{v} some {what} for two" for v in ("play", "mix") for what in ("pop", "ska", "dub")]
    lines = [f"{trip} on {day}" for trip in trips for day in days]
    lines += [f"{song} on {service}" for song in songs for service in services]
    grammar, _ = learn(
        [f"{start} {line}" for start in ("now", "just", "go", "do") for line in lines]
    )
    assert (classmates(grammar, "monday"), classmates(grammar, "deezer")) == (days, services)


def test_a_flood_of_one_utterance_moves_no_class():
    lines = sample_stream(1500) + ["fly to rome"] * 10
    assert homes(learn(lines + ["fly to rome"] * 20_000)[0]) == homes(learn(lines)[0])


def test_a_class_with_rare_values_is_open_to_new_ones():
    grammar, _ = learn([f"put {x} on list" for x in ["pasta", "ham", "rice"] * 10 + rare_words(12)])
    item = homes(grammar)["pasta"]
    assert (grammar.classes[item].open, grammar.classes[item].unknown) == (True, 12)
    assert ("dried figs", item) in phrases_of(grammar, "put dried figs on list")


@pytest.mark.parametrize(
    ("write", "pattern", "new"),
    [("{:04}".format, "9999", "0007"), ("qz{:05}".format, "AA99999", "bk12345")],
)
def test_a_class_of_codes_reads_them_and_lists_only_their_pattern(write, pattern, new):
    codes = list(map(write, random.Random(0).sample(range(1000, 9999), 40)))
    wordings = ["my pin is {}", "it is {} for me", "put {} on the list"]
    lines = [wording.format(code) for code in codes for wording in wordings]
    grammar, _ = learn(sample_stream(500) + lines)
    for wording in wordings:
        entry = grammar.classes[dict(phrases_of(grammar, wording.format(new)))[new]]
        assert (entry.slot, entry.open, entry.patterns) == (True, True, (pattern,))
    assert not set(codes) & set(" ".join(homes(grammar)).split())


def test_a_word_that_stands_only_beside_codes_is_no_part_of_them():
    codes = random.Random(0).sample(range(100_000, 999_999), 80)
    lines = [f"cancel order {code} kindly" for code in codes[:40]]
    grammar, _ = learn(sample_stream(500) + lines + [f"send {c} to depot" for c in codes[40:]])
    assert {p for entry in grammar.classes.values() for p in entry.patterns} == {"999999"}


def test_values_after_one_preposition_are_parted_by_topic():
    values = {
        "fly to": "rome oslo lima paris bern",
        "listen to": "jazz rock blues pop",
        "talk to": "ann bob carl dora",
        "set the volume to": "1 2 3 4 5 6",
        "turn off the light in the": "kitchen hall garage bedroom",
        "wake me in the": "morning evening afternoon",
    }
    lines = [f"{wording} {value}" for wording in values for value in values[wording].split()]
    grammar, _ = learn(lines * 20)
    found = [set(entry.members) for entry in grammar.classes.values()]
    assert all(set(listed.split()) in found for listed in values.values())


def test_a_request_with_few_values_is_not_taken_for_one_rare_phrase():
    trips = [
        f"{v} from {a} to {b}" for v in ("find flights", "fly") for a in CITIES for b in CITIES
    ]
    days = [
        "today",
        "tomorrow",
        "tonight",
        "soon",
        "later",
        "again",
        "now",
        "early",
        "late",
        "cheaply",
    ]
    times = {"7 am", "9 am", "8 pm", "6:30", "noon"}
    alarms = [f"set {x} for {time}" for x in ("an alarm", "a timer") for time in sorted(times)]
    grammar, _ = learn([f"{trip} {day}" for trip in trips for day in days] + alarms * 20)
    assert classmates(grammar, "noon") == times


def test_values_of_a_busy_stream_share_classes(assistant):
    home = homes(assistant)
    assert home["london"] == home["new york"] == home["san francisco"] != home["monday"]
    assert home["7 am"] == home["7 pm"]
    assert home["kitchen"] == home["living room"] != home["morning"]
    assert all(assistant.classes[home[value]].slot for value in ("london", "monday", "7 am"))
    assert not any(assistant.classes[home[word]].slot for word in ("to", "the", "please"))
    assert sum(len(entry.members) for entry in assistant.classes.values()) == len(home)


def test_the_result_depends_neither_on_order_nor_on_rare_words():
    lines = tangled(1000)
    shuffled = random.Random(0).sample(lines, len(lines))
    assert learn([*lines, "w1 asthma w2"]) == learn(["w1 zoster w2", *shuffled])


def test_rare_words_and_phrases_are_nowhere():
    secrets = ["fly to zanzibar", "fly to zanzibar now", "my code is 4x7q", "cairo the weather"] * 9
    grammar, memory = learn(sample_stream(1000) + secrets)
    everything = repr(grammar) + repr(msgpack.unpackb(msgpack.packb(memory)))
    assert not any(secret in everything for secret in ("zanzibar", "4x7q", "cairo the"))


def test_one_utterance_of_public_words_leaves_no_step_between_them():
    starts = ("by train to", "cheap hotels in", "weather for", "map of", "visit", "leave")
    lines = [f"{start} {city}" for city in CITIES for start in starts]
    grammar, _ = learn(lines + ["stop", "thanks now"] * 10 + ["stop visit stop"] * 9)
    labels, (first, second, _) = grammar.reading["labels"], grammar.reading["follows"]
    steps = {(labels[a], labels[b]) for a, b in zip(first, second, strict=True)}
    stop = homes(grammar)["stop"]
    assert {after for before, after in steps if before == stop} <= {"", homes(grammar)["visit"]}
    assert (stop, stop) not in steps


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["said only once"],
        ["one sentence repeated"] * 50,
        [" ".join(rare_words(2000)[i : i + 5]) for i in range(0, 2000, 5)],
        ["yes", "no", "stop"] * 10,
        [" ".join(random.Random(0).choices("abcdefgh", k=2000))] * 10,
        [" ".join(["a"] * 2000)] * 10,
        [" ".join(rare_words(2000))],
        [" ".join(rare_words(2000))] * 10,
    ],
    ids=lambda value: str(value)[:24],
)
def test_degenerate_streams(lines):
    grammar, memory = learn(lines)
    probe = lines[0] if lines else "anything at all"
    found = phrases_of(grammar, probe)
    assert " ".join(phrase for phrase, _ in found) == probe
    assert {label for _, label in found} <= (set(grammar.classes) or {"x0"})
    assert learn(lines, memory) == (grammar, memory)
