"""The sequence model, learned through the engine."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from ablstream import Engine, Snapshot, export_snapshot
from ablstream.errors import SnapshotError
from ablstream.export.content.graph import Graph
from ablstream.grammar.diff import uncovered_of
from ablstream.grammar.sequences.model import SequenceModel
from ablstream.grammar.sequences.ngrams import step
from ablstream.grammar.sequences.tuning import ORDER
from ablstream.learn.sequences.ngram_counts import count_ngrams
from ablstream.trees.index import Index
from tests.export.grammars import built, wording
from tests.export.loaders import load_nltk
from tests.learn.learning import FLIGHTS, numbered, rare_words, tangled

CITIES = ["rome", "oslo", "new york", "lisbon", "paris", "san francisco", "berlin", "cairo"]
DAYS = ["today", "tomorrow", "on monday", "on friday", "next week"]
GENRES = ["jazz", "classical music", "rock", "hip hop", "blues"]


def requests(count, seed=0):
    rng, titles = random.Random(seed), iter(rare_words(10_000)[5_000 * seed :])
    pick = rng.choice

    def one():
        opening = pick(["", "", "please ", "can you ", "i want you to "])
        return opening + pick(
            [
                f"book a flight from {pick(CITIES)} to {pick(CITIES)} {pick(DAYS)}",
                f"tell me the weather in {pick(CITIES)} {pick(DAYS)}",
                f"play some {pick(GENRES)} in the {pick(['kitchen', 'garden', 'car'])}",
                f"add {next(titles)} to my {pick(GENRES)} playlist",
            ]
        )

    return [one() for _ in range(count)]


def publish(lines):
    with Engine() as engine:
        engine.learn(lines)
        return engine.publish()


def accepted(snapshot, *lines):
    return [analysis.accepted for analysis in snapshot.parser.parse(lines)]


def read_by_graph(snapshot, lines):
    return list(map(load_nltk(export_snapshot(snapshot, "nltk").content), lines))


def spelled(ngrams):
    rows = range(len(ngrams.table))
    return [" ".join(ngrams.words[word] for word in ngrams.table.words_of(row)) for row in rows]


@pytest.fixture(scope="module")
def assistant():
    return publish(requests(900))


@pytest.mark.parametrize("seed", range(4))
def test_counts_equal_those_of_brute_force(seed):
    rng, rare = random.Random(seed), iter(rare_words(900))
    # No word comes twice in a line, so that uses and utterances are the same.
    lines = {" ".join(rng.sample([*"abcdef", next(rare)], rng.randint(1, 5))) for _ in range(300)}
    index = Index()
    index.add(numbered(sorted(lines)))
    evidence = index.evidence()
    found = count_ngrams(evidence)

    padded = [("", *(w if len(w) == 1 else " " for w in line.split()), "") for line in lines]
    sizes = range(2, ORDER + 1)
    expected = Counter(s[i : i + n] for s in padded for n in sizes for i in range(len(s) - n + 1))
    longer = range(len(found.words), len(found.table))
    counted = {
        tuple(found.words[w] for w in found.table.words_of(r)): found.counts[r] for r in longer
    }
    assert counted == {ngram: count for ngram, count in expected.items() if count >= 3}


@pytest.mark.parametrize("blocks", [(), ("rome", "a flight", "tell me the weather in")])
def test_the_chances_after_every_history_sum_to_one(assistant, blocks):
    ngrams = assistant.sequences.without(blocks).ngrams
    automaton, words = ngrams.automaton, range(len(ngrams.words))
    for state in random.Random(0).sample(range(len(ngrams.table)), 60):
        assert sum(np.exp(step(automaton, state, w)[0]) for w in words) == pytest.approx(
            1, abs=1e-3
        )
    assert not any(f" {block} " in f" {text} " for block in blocks for text in spelled(ngrams))


def test_new_requests_pass_and_disorder_and_nonsense_do_not(assistant):
    rng, new = random.Random(1), requests(200, seed=1)
    scrambled = [" ".join(rng.sample(words, len(words))) for words in map(str.split, new)]
    assert np.mean(accepted(assistant, *new)) > 0.8
    assert np.mean(accepted(assistant, *scrambled)) < 0.05
    assert not any(accepted(assistant, "book glorp snarf wibble", "who wrote the iliad", "", "zzz"))
    scores = assistant.sequences.score(numbered([*new, *scrambled, "zzz"]))
    assert scores.min() == scores[-1] == 0 and 0.7 < scores.max() <= 1


@pytest.mark.parametrize(
    "noisy",
    [
        "um tell me the weather in paris tomorrow",
        "tell me the uh weather in paris tomorrow",
        "tell me the weather in paris tomorrow thanks",
        "tell me the the weather in paris tomorrow",
        "tell me the waether in pariss tomorow",
    ],
)
def test_a_filler_stutter_or_typo_costs_little(assistant, noisy):
    assert accepted(assistant, noisy) == [True]


def test_every_filler_costs_the_same(assistant):
    fillers = ["um", "basically", "ну", "вообще-то", "えっと"]
    for frame in ("{} tell me the weather in paris today", "play some {} jazz in the car"):
        scores = assistant.sequences.score(numbered(map(frame.format, fillers)))
        assert np.ptp(scores) == 0 and scores[0] >= 0.5


def test_being_short_does_not_help_random_words_and_short_requests_pass():
    short = ["yes", "no thanks", *(f"play {genre}" for genre in GENRES)]
    letters = str.maketrans("0123456789", "abcdefghij")  # or most words would be codes
    lines = [*(line.translate(letters) for line in tangled(1500)), *short * 10]
    model, rng = publish(lines).sequences, random.Random(0)
    words = " ".join(lines).split()
    for length in range(1, 6):
        drawn = numbered(" ".join(rng.choices(words, k=length)) for _ in range(10_000))
        assert np.mean(model.score(drawn) >= 0.5) < 0.08
    assert (model.score(numbered(short)) >= 0.5).all()


def test_a_model_of_format_2_scores_much_as_it_did():
    folder = Path(__file__).parents[2] / "store" / "format-2"
    rows = list(map(json.loads, (folder / "parsed.jsonl").read_text().splitlines()))
    found = Snapshot.load(folder / "snapshot.msgpack").parser.parse(row["text"] for row in rows)
    gaps = np.abs(
        [analysis.score - row["score"] for analysis, row in zip(found, rows, strict=True)]
    )
    assert gaps.max() < 0.2 and gaps.mean() < 0.03


def test_a_misspelt_value_finds_its_class_and_stays_as_typed(assistant):
    right, wrong = (
        assistant.parse(f"tell me the weather in {c} today") for c in ("lisbon", "lsibon")
    )
    assert wrong.phrases == right.phrases and "lsibon" in wrong.tokens


def test_only_words_one_slip_away_are_mended(assistant):
    typed = ["lisbn", "lisboon", "lizbon", "lisobn", "lsbn", "nisbol", "lisb0n", "berlim"]
    sentences = numbered([f"the weather in {city}" for city in typed])
    meant = [words[-1] for words in assistant.sequences.correct(sentences, "berlim".__eq__)]
    assert meant == ["lisbon"] * 4 + typed[4:]


@pytest.mark.parametrize("lines", [FLIGHTS * 10, ["fly to oslo"] * 30, ["fly to oslo"] * 5_000])
def test_a_tiny_stream_accepts_itself_and_refuses_nonsense(lines):
    snapshot = publish(lines)
    assert accepted(snapshot, "Fly to Oslo!") == [True] and snapshot.coverage == 1
    assert not any(accepted(snapshot, "fly glorp snarf wibble", "oslo to fly", "hello there"))


def test_one_repeated_word_and_thirty_different_lines():
    assert accepted(publish(["stop"] * 30), "stop", "go") == [True, False]
    lines = sorted(set(requests(30)))
    snapshot = publish(lines)
    assert np.mean(accepted(snapshot, *lines)) > 0.7
    assert not any(accepted(snapshot, "play glorp snarf wibble", "who wrote the iliad"))


def test_a_flood_changes_weights_and_not_what_is_read(assistant):
    flooded = publish(requests(900) + ["play some jazz in the car"] * 50_000)
    new = requests(200, seed=1)
    assert np.mean(accepted(flooded, *new)) > 0.75
    assert np.mean(read_by_graph(flooded, new[:60])) > 0.95


def test_the_graph_of_fixed_commands_allows_nothing_else():
    snapshot = publish([f"put {food} on list" for food in ("pasta", "bacon", "milk")] * 12)
    lines = ["put bacon on list", "put bacon list", "put on list"]
    assert read_by_graph(snapshot, lines) == [True, False, False]


def test_merged_states_still_read_the_stream(assistant, monkeypatch):
    whole = Graph.of(assistant)
    monkeypatch.setattr("ablstream.export.content.graph._CELLS", 250)
    merged = Graph.of(assistant)
    assert len(merged.weights) < len(whole.weights) and merged.visits[0] == pytest.approx(1)
    assert np.mean(read_by_graph(assistant, requests(60, seed=1))) > 0.95


def test_no_ngram_or_arc_spells_a_rare_sentence():
    secret = ["ana", "ruiz", "has", "asthma"]
    frames = [f"{a}{n} {{}} {b}{n}" for n, (a, b) in enumerate(product("pqrs", "tuv"))]
    others = [frames[3 * n + k].format(word) for n, word in enumerate(secret) for k in range(3)]
    snapshot = publish([" ".join(secret), *others * 10])
    ngrams = spelled(snapshot.sequences.ngrams)
    assert set(secret) <= set(ngrams)
    assert not {"ana ruiz", "ruiz has", "has asthma"} & set(ngrams)

    ngrams = snapshot.sequences.ngrams
    ana, *rest = ngrams.number(secret)
    assert np.ptp(np.log(ngrams.bigram_chances(np.full(3, ana), np.array(rest)))) < 0.05


def test_pins_and_peoples_own_classes_are_accepted():
    with Engine() as engine:
        engine.learn(requests(400))
        before = engine.publish()
        home = next(label for label, c in before.grammar.classes.items() if "rome" in c.members)
        engine.pin("santa cruz de tenerife", home)
        engine.new_class("room", ["kitchen", "garden", "guest bath room"])
        after = engine.publish()
    lines = [
        "tell me the weather in santa cruz de tenerife",
        "play some rock in the guest bath room",
    ]
    lines[0] += " today"
    assert accepted(before, *lines) == [False, False] and accepted(after, *lines) == [True, True]
    assert all(read_by_graph(after, lines))


def test_a_stored_model_scores_the_same(assistant):
    model, lines = assistant.sequences, numbered(requests(50, seed=1))
    assert (SequenceModel.from_dict(model.to_dict()).score(lines) == model.score(lines)).all()
    assert model.without(["never said"]) is model


@pytest.mark.parametrize(
    "key", ["extensions", "last", "costs", "rarity", "sizes", "intents", "weights"]
)
def test_a_damaged_model_is_refused_or_stays_within_its_arrays(assistant, key):
    rng, lines, refused = random.Random(0), numbered(requests(20, seed=1)), 0
    for _ in range(25):
        data = assistant.sequences.to_dict()
        values = data[key]["values"]
        values[rng.randrange(len(values))] = rng.choice([-1, 0, 1, 7, 10**6])
        try:
            scores = SequenceModel.from_dict(data).score(lines)
        except SnapshotError:
            refused += 1
        else:
            assert ((scores >= 0) & (scores <= 1)).all()
    assert refused


def test_the_graph_does_not_spell_a_blocked_phrase_from_its_words():
    classes = {f"x{n}": wording(word) for n, word in enumerate("abc", 1)}
    snapshot = built(classes, {"x1 x2": 9, "x1 x3": 9, "x2 x3": 9})
    blocked = replace(snapshot, sequences=snapshot.sequences.without(["a b"]))
    assert read_by_graph(snapshot, ["a b", "a c"]) == [True, True]
    assert read_by_graph(blocked, ["a b", "a c"]) == [False, True]


def test_the_unfamiliar_are_counted_as_parsing_finds_them():
    names = iter(rare_words(10_000)[5_000:])
    odd = [f"tell me the weather in {' '.join(islice(names, 8))}" for _ in range(60)]
    snapshot = publish(lines := requests(1000) + odd)
    parsed = sum(analysis.score < 0.5 for analysis in snapshot.parser.parse(lines))
    assert parsed >= len(odd)
    assert uncovered_of(snapshot)["missed"] == parsed


def test_they_are_still_counted_after_edits_and_answers():
    names = iter(rare_words(10_000)[5_000:])
    odd = [f"tell me the weather in {' '.join(islice(names, 8))}" for _ in range(60)]
    with Engine() as engine:
        engine.learn(lines := requests(1000) + odd)
        engine.publish()
        engine.new_class("topic", ["weather"])
        answers = [{"text": text, "intent": f"n{len(text) % 3}"} for text in lines[:60]]
        snapshot = engine.teach(answers)
    parsed = sum(analysis.score < 0.5 for analysis in snapshot.parser.parse(lines))
    found = uncovered_of(snapshot)
    assert found["missed"] == sum(topic["missed"] for topic in found["topics"]) == parsed > 0
