import json
import random

import pytest
from click.testing import CliRunner

from ablstream import Engine
from ablstream.cli.main import main

NOTHING = {"phrases": [], "intents": []}
NEWS = [f"why{chr(97 + n % 5)} my card was swallowed at{chr(97 + n // 5)}" for n in range(30)]


def steady(count, seed=0):
    rng = random.Random(seed)
    frames = ["fly to {} on {}", "play {} by {}", "is it cold in {} or {}", "yes please"]
    words = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in "bdfgklmnprst"]
    return [rng.choice(frames).format(*rng.choices(words, k=2)) for _ in range(count)]


def with_news(news=NEWS):
    return random.Random(1).sample(steady(1000 - len(news), 1) + news, 1000)


def phrases(engine):
    return [each["phrase"] for each in engine.trends()["phrases"]]


@pytest.fixture
def engine(open_engine):
    with open_engine() as engine:
        assert engine.trends() == NOTHING
        engine.learn(steady(4000))
        yield engine


def test_a_new_phrase_is_given_once_and_whole_until_it_is_over(engine):
    assert engine.trends() == NOTHING
    engine.learn(with_news())
    found = {"phrase": "my card was swallowed", "recent": 30, "expected": 0, "window": 1000}
    assert engine.trends() == {"phrases": [found], "intents": []}
    engine.learn(steady(4000, 2))
    assert engine.trends() == NOTHING


def test_a_faint_rise_is_seen_in_a_longer_window(engine):
    engine.learn(steady(8000, 3))
    for part in range(4):
        engine.learn(with_news(NEWS[part::8]))
    assert phrases(engine) == ["my card was swallowed"]


@pytest.mark.parametrize("speakers", [None, ["bot"] * 300, ["ann", "bob"] * 150])
def test_a_flood_is_no_trend(engine, speakers):
    engine.learn(NEWS[:3] + steady(1000, 2))
    engine.learn(NEWS * 10 if speakers else NEWS[:1] * 300, speakers)
    assert engine.trends() == NOTHING


def test_many_speakers_of_one_utterance_are_a_trend(engine):
    engine.learn(["the site is down"] * 20, [f"user{n}" for n in range(20)])
    assert phrases(engine) == ["the site is down"]


def test_the_end_of_a_flood_raises_nothing(engine):
    engine.learn(["ping"] * 100_000 + steady(1000, 2))
    assert engine.trends() == NOTHING


def test_a_code_stays_private(engine):
    engine.learn([text.replace("swallowed", "4711") for text in NEWS[:15]])
    assert phrases(engine) == ["my card was"]


def test_block_and_forget_are_obeyed(engine):
    engine.learn(with_news())
    engine.block("swallowed")
    assert phrases(engine) == []
    engine.forget("swallowed")
    engine.learn(NEWS)
    assert phrases(engine) == []
    engine.unblock("swallowed")
    assert phrases(engine) == ["my card was swallowed"]
    engine.forget("card")
    assert phrases(engine) == []


@pytest.mark.parametrize("known", [False, True])
def test_trends_outlive_compacting_rebuilding_and_a_restart(open_engine, known):
    texts = steady(20_000) + with_news()
    with open_engine() as engine:
        engine.learn(texts, [f"user{n}" for n in range(len(texts))] if known else None)
        before, stream = engine.trends(), engine._stream
        assert len(before["phrases"]) == 1
        stream._compact()
        history, through = stream._freeze()
        with stream.replacing(stream._rebuild(history, through, history, float("inf"))):
            pass
        assert engine.trends() == before
    with open_engine() as engine:
        assert engine.trends() == before


def test_a_steady_stream_raises_nothing_under_the_memory_budget(open_engine, small_budget):
    with open_engine() as engine:
        for seed in range(12):
            engine.learn(steady(5000, seed))
            assert engine.trends() == NOTHING
        assert engine.status()["forgotten"]


def test_sorted_text_is_not_reached_back_to():
    with Engine() as engine:
        engine.learn(sorted(steady(12_000)) + steady(1000, 2))
        assert engine.trends() == NOTHING


def test_intents_and_unfamiliar_traffic_rise_with_no_new_snapshot(engine):
    label = engine.publish().parse("fly to bab on dad").intent.id
    engine.name(label, "travel")
    engine.learn(steady(1000, 2))
    assert engine.trends() == NOTHING
    engine.learn([text for text in steady(1000, 3) if "fly" in text])
    assert engine.trends()["intents"][0]["name"] == "travel"
    engine.learn(NEWS * 2)
    assert {each["title"] for each in engine.trends()["intents"]} == {"travel", "unfamiliar"}


@pytest.mark.parametrize("is_taught_first", [False, True])
def test_the_first_file_is_the_baseline_for_the_second(tmp_path, state, is_taught_first):
    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--state", str(state)]).stdout

    for name, lines in ("first", sorted(steady(2000))), ("second", steady(100, 1) + NEWS):
        (tmp_path / name).write_text("\n".join(lines))
    if is_taught_first:
        (tmp_path / "answers.csv").write_text("text,intent\nyes please,agree\n")
        assert "Made a new state" in run("teach", str(tmp_path / "answers.csv"))
    run("learn", str(tmp_path / "first"))
    assert run("trends") == "Nothing is rising or new.\n"
    run("learn", str(tmp_path / "second"))
    assert "my card was swallowed" in run("trends")
    [found] = json.loads(run("trends", "--format", "json"))["phrases"]
    assert found["recent"] == 30


def test_the_strongest_hypotheses_obey_a_block(engine):
    def strongest():
        return [each["phrase"] for each in engine.strongest(200)]

    assert "fly to" in strongest()
    engine.block("fly")
    assert strongest() and not any("fly" in phrase.split() for phrase in strongest())
