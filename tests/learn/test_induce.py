import random
from collections import Counter, defaultdict

import msgpack
import pytest

from ablstream.demo import sample_stream
from ablstream.grammar.generate import generate
from tests.learn.learning import (
    CITIES,
    FLIGHTS,
    accepts,
    homes,
    learn,
    phrases_of,
    rare_words,
    rendered,
    tangled,
)


@pytest.fixture(scope="module")
def assistant():
    return learn(sample_stream(4000))[0]


@pytest.mark.parametrize(
    "lines",
    [FLIGHTS * 10, [f"{line} {day}" for line in FLIGHTS for day in ("today", "soon", "on monday")]],
    ids=["repeated", "varied"],
)
def test_substitutable_phrases_make_one_class_and_one_template(lines):
    grammar, _ = learn(lines)
    label = homes(grammar)["rome"]
    assert set(grammar.classes[label].members) == {"rome", "oslo", "new york"}
    [template] = rendered(grammar)
    assert template.startswith(f"fly to {{{label}}}")
    assert grammar.templates[0].uses == len(lines)


def test_slots_are_told_from_wording():
    verbs = ["show me", "show me", "list"]
    grammar, _ = learn(
        [f"{v} flights from {a} to {b}" for v in verbs for a in CITIES for b in CITIES]
    )
    city = homes(grammar)["rome"]
    assert rendered(grammar) == [f"(show me | list) flights from {{{city}}} to {{{city}}}"]


def test_values_that_share_a_word_are_kept_whole():
    cities = {"rome", "oslo", "new york", "new delhi", "san jose", "san diego"}
    grammar, _ = learn([f"fly to {city}" for city in sorted(cities)] * 10)
    assert grammar.classes[homes(grammar)["rome"]].members.keys() == cities


def test_a_few_verbs_are_wording_even_if_the_end_never_varies():
    verbs = ("check", "find", "list")
    grammar, _ = learn([f"{verb} {city} hotels for me" for verb in verbs for city in CITIES])
    assert rendered(grammar)[0].startswith("(check | find | list) {")


def test_requests_that_share_only_their_shape_stay_apart():
    grammar, _ = learn([*FLIGHTS, "play jazz", "play rock", "play hip hop"] * 10)
    assert accepts(grammar, "play hip hop", "play rome", "fly to jazz") == [True, False, False]


def test_words_of_unspaced_scripts_are_rendered_without_spaces():
    grammar, _ = learn(["等 20 分 钟", "等 5 分 钟", "等 10 分 钟"] * 10)
    assert rendered(grammar)[0].endswith("分钟")


def test_weights_follow_traffic():
    trips = [f"book from {a} to {b} for {n}" for a in CITIES for b in CITIES for n in ("us", "me")]
    grammar, _ = learn(["stop"] * 9 * len(trips) + trips)
    stop = homes(grammar)["stop"]
    first = [
        a.weight for a in grammar.graph.arcs if (a.source, a.label) == (grammar.graph.start, stop)
    ]
    assert first == [pytest.approx(0.9, abs=0.01)]
    assert [template.uses for template in grammar.templates] == [9 * len(trips), len(trips)]
    assert 850 < generate(grammar, 1000, 0).count(["stop"]) < 950


def test_a_flood_of_one_utterance_moves_no_class():
    lines = sample_stream(1500) + ["fly to rome"] * 10
    assert homes(learn(lines + ["fly to rome"] * 20_000)[0]) == homes(learn(lines)[0])


@pytest.mark.parametrize("rare", [0, 12])
def test_wording_cannot_be_left_out(rare):
    lines = [f"put {item} on list" for item in ["pasta", "bacon", "rice"] * 10 + rare_words(rare)]
    grammar, _ = learn(lines)
    assert accepts(grammar, "put bacon on list", "put bacon list") == [True, False]


def test_a_class_with_rare_values_is_open_to_new_ones():
    grammar, _ = learn([f"put {x} on list" for x in ["pasta", "ham", "rice"] * 10 + rare_words(12)])
    item = homes(grammar)["pasta"]
    assert (grammar.classes[item].open, grammar.classes[item].unknown) == (True, 12)
    assert accepts(grammar, "put dried figs on list", "put figs list") == [True, False]
    assert ("dried figs", item) in phrases_of(grammar, "put dried figs on list")


def test_values_of_a_busy_stream_share_classes(assistant):
    home = homes(assistant)
    assert home["london"] == home["new york"] == home["san francisco"] != home["monday"]
    assert home["7 am"] == home["7 pm"]
    assert home["kitchen"] == home["living room"] != home["morning"]
    assert all(assistant.classes[home[value]].slot for value in ("london", "monday", "7 am"))
    assert not any(assistant.classes[home[word]].slot for word in ("to", "the", "please"))
    assert sum(len(entry.members) for entry in assistant.classes.values()) == len(home)


def test_new_utterances_are_accepted_and_disordered_ones_are_not(assistant):
    rng, seen = random.Random(0), set(sample_stream(4000))
    new = [line for line in sample_stream(1000, seed=1) if line not in seen and line.count(" ") > 2]

    def swapped(line):
        words = line.split()
        place = rng.randrange(len(words) - 1)
        words[place], words[place + 1] = words[place + 1], words[place]
        return " ".join(words)

    assert sum(accepts(assistant, *new)) > 0.95 * len(new)
    assert sum(accepts(assistant, *map(swapped, new))) < 0.08 * len(new)


def test_each_state_is_a_probability_distribution(assistant):
    totals = defaultdict(float, assistant.graph.finals)
    for arc in assistant.graph.arcs:
        totals[arc.source] += arc.weight
    assert {arc.target for arc in assistant.graph.arcs} <= totals.keys()
    assert list(totals.values()) == pytest.approx([1] * len(totals))


def test_a_template_counts_the_sentences_that_match_it():
    lines = sample_stream(300)
    grammar, _ = learn(lines)
    known = {word for phrase in homes(grammar) for word in phrase.split()}
    matching = Counter()
    for line in lines:
        phrases = phrases_of(grammar, line)
        entries = [(phrase, grammar.classes[label]) for phrase, label in phrases]
        if all(p in e.members or (e.open and known.isdisjoint(p.split())) for p, e in entries):
            matching[tuple(label for _, label in phrases)] += 1
    assert len(grammar.templates) > 5
    assert all(template.uses == matching[template.classes] for template in grammar.templates)


def test_the_result_depends_on_the_sentences_alone():
    lines = tangled(1000)
    assert learn(lines) == learn(lines)


def test_rare_words_and_phrases_are_nowhere():
    secrets = ["fly to zanzibar", "fly to zanzibar now", "my code is 4x7q", "cairo the weather"] * 9
    grammar, memory = learn(sample_stream(1000) + secrets)
    everything = repr(grammar) + repr(msgpack.unpackb(msgpack.packb(memory)))
    assert not any(secret in everything for secret in ("zanzibar", "4x7q", "cairo the"))


def test_one_utterance_of_public_words_makes_no_path_or_template():
    starts = ("by train to", "cheap hotels in", "weather for", "map of", "visit", "leave")
    lines = [f"{start} {city}" for city in CITIES for start in starts]
    grammar, _ = learn(lines + ["cairo train hotels"] * 9)
    assert accepts(grammar, "by train to cairo", "cairo train hotels") == [True, False]
    assert not any("train hotels" in template for template in rendered(grammar))


@pytest.mark.parametrize(
    ("lines", "accepted"),
    [
        ([], False),
        (["said only once"], False),
        (["one sentence repeated"] * 50, True),
        ([" ".join(rare_words(2000)[i : i + 5]) for i in range(0, 2000, 5)], False),
        (["yes", "no", "stop"] * 10, True),
        ([" ".join(random.Random(0).choices("abcdefgh", k=2000))] * 10, True),
        ([" ".join(["a"] * 2000)] * 10, True),
        ([" ".join(rare_words(2000))], False),
        ([" ".join(rare_words(2000))] * 10, True),
    ],
    ids=lambda value: str(value)[:24],
)
def test_degenerate_streams(lines, accepted):
    grammar, memory = learn(lines)
    probe = lines[0] if lines else "anything at all"
    assert accepts(grammar, probe) == [accepted]
    assert " ".join(phrase for phrase, _ in phrases_of(grammar, probe)) == probe
    assert learn(lines, memory) == (grammar, memory)


def test_a_few_dozen_sentences_are_mostly_accepted():
    lines = sample_stream(60)
    assert sum(accepts(learn(lines)[0], *lines)) > 0.8 * len(lines)
