"""No output depends on the wording of a rare sentence, or on its place in the stream."""

import random
import re
import string
from collections import Counter

from ablstream import Engine
from ablstream.demo import sample_stream
from ablstream.errors import ExportError
from ablstream.export.registry import FORMATS, export_snapshot
from ablstream.text.batch import Batch
from ablstream.trees.evidence_format import pack_evidence

STREAM = sample_stream(900)


def rare_sentences(seed, wording):
    """The seed fixes the public words, shapes and repeats. `wording` picks the rare words."""
    rng, letters = random.Random(seed), random.Random(f"{seed} {wording}")

    known = {word for text in STREAM for word in text.split()}
    near = {f"{word[:place]}q{word[place:]}" for word in known for place in (2, 9)}
    typos = sorted(filter(str.isalpha, near - known))
    letters.shuffle(typos)

    def rare_word():
        if rng.random() < 0.2:
            return "".join(letters.choices("123456789", k=rng.randint(5, 6)))
        if letters.random() < 0.5:
            return typos.pop()
        return "".join(letters.choices(string.ascii_lowercase, k=letters.randint(6, 11)))

    sentences = []
    for _ in range(60):
        words = rng.choice(STREAM).split() if rng.random() < 0.8 else [""] * rng.randint(1, 4)
        for place in rng.sample(range(len(words)), rng.randint(1, min(len(words), 2))):
            words[place] = rare_word()
        words = [word or "please" for word in words]
        sentences += [" ".join(words)] * rng.choice([1, 1, 1, 2, 9])
        if rng.random() < 0.2:
            sentences.append(" ".join([*words, "please"]))
    return sentences


def teach_and_edit(engine):
    snapshot = engine.publish()
    engine.name(next(iter(snapshot.grammar.classes)), "thing")
    engine.name(next(iter(snapshot.grammar.intents)), "request")
    answers = []
    for text in STREAM[:40]:
        value = {"start": text.rfind(" ") + 1, "end": len(text), "name": "value"}
        answers.append({"text": text, "intent": f"about_{len(text) % 3}", "slots": [value]})
    engine.teach(answers)


def outputs(snapshot):
    """Each layer of the snapshot apart, so that a failure names it; then every export."""
    found = {f"snapshot: {key}": value for key, value in snapshot.to_dict().items()}
    for name in FORMATS:
        try:
            found[name] = export_snapshot(snapshot, name).content
        except ExportError as error:
            found[name] = str(error)
    return found


def differences(first, second):
    return [name for name in first if first[name] != second[name]]


def instalments(seed, wording):
    """Each wording also comes in an order of its own."""
    rare, rng = rare_sentences(seed, wording), random.Random(wording)
    parts = [STREAM[:700] + rare[:90], STREAM[700:] + rare[90:]]
    return [rng.sample(part, len(part)) for part in parts]


def test_rare_words_and_order_change_no_output_of_a_taught_daemon():
    def run(wording):
        first, second = instalments(1, wording)
        with Engine() as engine:
            engine.learn(first)
            cold = outputs(engine.publish())
            teach_and_edit(engine)
            engine.learn(second)
            return cold, outputs(engine.publish())

    (cold, warm), (other_cold, other_warm) = run("one"), run("other")
    assert differences(cold, other_cold) == []
    assert differences(warm, other_warm) == []


def test_nor_of_shards_with_speakers():
    def run(wording):
        texts = STREAM + rare_sentences(2, wording)
        speakers = [f"u{n % 97}" for n in range(len(STREAM))]
        speakers += ["bo", "ana"] * (len(texts) - len(STREAM))
        with Engine() as merger:
            for number in range(2):
                said = [(texts[n], speakers[n]) for n in range(len(texts)) if n // 2 % 2 == number]
                random.Random(wording).shuffle(said)
                with Engine() as shard:
                    shard.add(Batch([text for text, _ in said], speakers=[s for _, s in said]))
                    evidence, counters = shard.share()
                merger.remote.put(f"shard {number}", pack_evidence(evidence), counters, {})
            return outputs(merger.publish())

    assert differences(run("one"), run("other")) == []


def test_a_sentence_of_public_words_is_not_spelled_out_by_any_list():
    secret = "ana ruiz has asthma"
    others = [f"{w} {tail}" for w in secret.split() for tail in ("again", "is fine", "for now")]
    found = []
    for stream in ([secret, *others, *STREAM], [*STREAM, *reversed(others), secret]):
        with Engine() as engine:
            engine.learn(stream)
            found.append(outputs(engine.publish()))
    assert differences(*found) == []
    assert not any(pair in found[0]["json"] for pair in (b"ana ruiz", b"has asthma"))


def test_codes_reach_no_output():
    lines = [f"{start} 482913" for start in ("my code is", "the code was", "use")]
    lines += ["my pin is 7394", "the key is sk-a8f3k2", "born 14/07/1983"] * 12
    lines += [f"{start} 4000, 1234, 5678, 9010" for start in ("card", "my card is", "pay by")]
    with Engine() as engine:
        engine.learn(STREAM + lines + ["wake me at 11:47"] * 12)
        found = outputs(engine.publish())
    assert b"11:47" in found["json"]
    for code in ("482913", "7394", "a8f3k2", "14/07/1983", "5678"):
        assert not any(
            f" {code}" in str(each) or f'"{code}' in str(each) for each in found.values()
        )


def taught_privately(word, value, code):
    """A tagger and an assistant whose answers hold a rare word, a rare value and a code."""
    answers = [{"text": text, "intent": f"about_{len(text) % 3}"} for text in STREAM[:30]]
    answers += [{"text": f"do not mention {word}", "intent": "out_of_scope"}]
    for text in (f"tell {value} that i have {word}", f"tell {value} my pin is {code}"):
        slot = {"start": 5, "end": 5 + len(value), "name": "person"}
        answers.append({"text": text, "intent": "confide", "slots": [slot]})
    with Engine() as engine:
        engine.learn([*STREAM, answers[-1]["text"]])
        engine.name(next(iter(engine.publish().grammar.intents)), "request")
        snapshot = engine.teach(answers)
    assert all(snapshot.parse(a["text"]).intent.name == a["intent"] for a in answers)
    found = outputs(snapshot)
    for whole in ("json", "msgpack", "snapshot: checksum"):
        del found[whole]
    for model in ("tagger", "assistant", "recall"):
        found |= {f"{model}: {key}": part for key, part in found.pop(f"snapshot: {model}").items()}
    return found


def test_only_hashes_depend_on_the_private_words_of_answers():
    first, whole = taught_privately("qxzvkjwq", "zorblat", "7394"), {"recall: hashes"}
    whole.add("tagger: taught_hashes")
    assert "qxzvkjwq" not in str(first) and "zorblat" not in str(first)
    assert differences(first, taught_privately("qxzvkjwq", "zorblat", "1206")) == []
    assert {*differences(first, taught_privately("qxzvkjwq", "quillonby", "7394"))} == whole

    # As many letter groups, which no other word has. Weights are listed in their hashes' order.
    other = taught_privately("wjqkzxvz", "zorblat", "7394")
    listed = {"assistant: answers", "assistant: veto", "tagger: weights"}
    hashes = {"assistant: features", "tagger: vocabulary", "tagger: features", "tagger: wording"}
    assert {*differences(first, other)} <= whole | listed | hashes
    for part in listed:
        assert numbers_in(first[part]) == numbers_in(other[part])


def numbers_in(data):
    return Counter(re.findall(r"-?\d+", str(data)))
