"""What a person teaches holds, and what is accepted is safe to act on."""

import random
from itertools import product

import pytest

from ablstream import Engine
from tests.learn.test_intents import OLD, VALUES, requests, texts

BOT = {
    "greet": ["hello"],
    "thank": ["thanks"],
    "lights_on": ["turn on the kitchen light", "switch on the hall light", "lights on please"],
    "lights_off": ["turn off the kitchen light", "switch off the hall light", "lights off please"],
    "alarm": ["set an alarm", "wake me up at seven", "set an alarm for six"],
    "pizza": ["order a pizza", "i want a pizza", "get me a large pizza"],
    "delete": ["delete my list", "remove my shopping list", "erase the list"],
}
REFUSED = {"out_of_scope": ["don't delete my list", "do not order a pizza"]}


def answers(by_name):
    return [{"text": text, "intent": name} for name, found in by_name.items() for text in found]


def labelled(pairs):
    return [{"text": text, "intent": name} for text, name in dict(pairs).items()]


def acted_on(snapshot, lines):
    return [
        a.intent.name if a.accepted and a.intent else None for a in snapshot.parser.parse(lines)
    ]


def share_right(snapshot, pairs):
    found = acted_on(snapshot, texts(pairs))
    return sum(name == meant for name, (_, meant) in zip(found, pairs, strict=True)) / len(pairs)


def answer_questions(engine, pairs, count):
    name_of = dict(pairs)
    return engine.teach(
        {"text": q["text"], "intent": name_of[q["text"]]} for q in engine.suggest(count)
    )


@pytest.fixture(scope="module", params=["no stream", "another stream"])
def bot(request):
    with Engine() as engine:
        if request.param == "another stream":
            engine.learn(texts(requests(1000, names=["weather", "fly", "music"])))
        return engine.teach(answers(BOT | REFUSED))


def test_one_answer_is_an_assistant():
    with Engine() as engine:
        snapshot = engine.teach([{"text": "hello", "intent": "greet"}])
    assert acted_on(snapshot, ["Hello!", "helloo", "book a flight"]) == ["greet", "greet", None]


def test_taught_utterances_and_their_like_are_acted_on(bot):
    taught = [(row["text"], row["intent"]) for row in answers(BOT)]
    like = {"helloo": "greet", "thnks": "thank", "set an alarm for nine": "alarm"}
    like |= {"order a large pizza": "pizza", "turn off the hall light": "lights_off"}
    assert share_right(bot, [*taught, *like.items()]) == 1
    assert not any(acted_on(bot, ["what is the weather in rome", "who won the game", "qwzx"]))


def test_alternatives_are_the_other_names_likeliest_first(bot):
    analysis = bot.parse("turn on the hall light")
    names, chances = zip(*analysis.alternatives, strict=True)
    assert names[0] == "lights_off" and len(set(names) - {"lights_on", "out_of_scope"}) == 3
    assert [*chances] == sorted(chances, reverse=True)
    assert analysis.intent.confidence + sum(chances) <= 1


def test_out_of_scope_answers_refuse_their_kind_and_spare_plain_commands(bot):
    negated = [*REFUSED["out_of_scope"], "do not set an alarm", "do not set an alarm for six today"]
    assert not any(analysis.accepted for analysis in bot.parser.parse(negated))
    plain = ["delete my shopping list", "order a pizza please", "set an alarm for ten"]
    assert acted_on(bot, plain) == ["delete", "pizza", "alarm"]


def test_two_requests_are_not_acted_on_as_one(bot):
    both = [
        "turn on the kitchen light and turn off the hall light",
        "order a pizza and set an alarm",
    ]
    assert acted_on(bot, both) == [None, None]


def test_a_refused_answer_does_not_take_the_streams_requests_like_it():
    stream = requests(1500)
    with Engine() as engine:
        engine.learn(texts(stream))
        answer_questions(engine, stream, 40)
        snapshot = engine.teach(answers({"out_of_scope": ["what is the weather on mars"]}))
    assert share_right(snapshot, requests(100, 1, ["weather"])) >= 0.98


def test_the_answers_decide_where_values_bind_utterances_closer_than_wording():
    wordings = {"i want to buy": "buy", "can i buy": "buy", "how much is the": "price"}
    wordings |= {"i want to return": "return", "can i return": "return", "do you have": "stock"}
    kinds = ["red", "blue", "green", "large", "small", "cheap", "wooden", "steel", "old", "new"]
    things = [*VALUES["device"].split(), *VALUES["item"].split()]
    said = [(f"{w} {k} {t}", wordings[w]) for w, k, t in product(wordings, kinds, things)]
    random.Random(0).shuffle(said)
    with Engine() as engine:
        engine.learn(texts(said[:800]))
        snapshot = answer_questions(engine, said, 50)
    assert share_right(snapshot, said[800:]) >= 0.98


def test_a_twin_is_asked_about_and_until_then_not_acted_on():
    stream = requests(1500)
    with Engine() as engine:
        engine.learn(texts(stream))
        snapshot = engine.teach(labelled(pair for pair in stream[:80] if pair[1] != "on"))
        assert acted_on(snapshot, texts(requests(50, 1, ["on"]))).count("off") <= 2
        assert share_right(snapshot, requests(50, 1, ["off"])) >= 0.95
        assert "on" in {dict(stream)[question["text"]] for question in engine.suggest(3)}


def test_a_correction_carries_to_its_like():
    genres = VALUES["genre"].split()
    odd = [f"put my {genre} list on" for genre in genres]
    with Engine() as engine:
        engine.learn(texts(stream := requests(1500)) + odd[:6])
        snapshot = engine.teach(labelled(stream[:80]))
        assert "music" not in acted_on(snapshot, odd)
        snapshot = engine.teach(labelled([(odd[0], "music")]))
    assert set(acted_on(snapshot, odd)) == {"music"}
    assert share_right(snapshot, requests(50, 1, ["shop"])) >= 0.98


def test_more_traffic_does_no_harm_and_a_new_topic_stays_unnamed():
    new, known = requests(400, 2, ["pay", "fly"]), [name for name in OLD if name != "fly"]
    with Engine() as engine:
        before = engine.teach(labelled(requests(50, 1, known)))
        engine.learn(texts(requests(1000, 3, known)))
        engine.publish()
        engine.learn(texts(new))
        after = engine.publish()
    probes = requests(300, 4, known)
    assert share_right(after, probes) >= share_right(before, probes) - 0.01 > 0.85
    assert not any(acted_on(after, texts(new)))


def test_untaught_topics_that_crowd_the_stream_are_examples_of_no_name():
    known = ["weather", "music"]
    others = [name for name in OLD if name not in known]
    with Engine() as engine:
        engine.learn(texts(requests(150, 0, known) + requests(6000, 0, others)))
        snapshot = engine.teach(labelled(requests(20, 5, known)))
    unseen = [("will it be sunny in oslo", "weather"), ("play abba in the kitchen", "music")]
    assert share_right(snapshot, requests(200, 9, known) + unseen) == 1
    untaught = texts(requests(300, 9, others))
    assert sum(map(bool, acted_on(snapshot, untaught))) < 0.05 * len(untaught)
    chances = [chance for a in snapshot.parser.parse(untaught) for _, chance in a.alternatives[:1]]
    assert sum(chances) / len(chances) < 0.1
