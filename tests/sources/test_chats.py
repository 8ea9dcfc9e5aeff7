"""Logs of chat requests, in which each record repeats the conversation so far."""

import json
from threading import Event
from types import SimpleNamespace

import pytest

from ablstream.config import Settings
from ablstream.engine.engine import Engine
from ablstream.serve.bodies import Body
from ablstream.serve.intake import Intake
from ablstream.sources.files.file import FileSource
from ablstream.sources.formats.reading import stream_batches
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka.batches import decode_values
from tests.sources.harness import append, as_bytes

SAID = ["i am ostrow", "yes", "to rome", "yes", *(f"and then {letter}" for letter in "abcdef")]
PICKER = Picker(Settings())


def turns(said, reply="noted"):
    pairs = ([("user", text), ("assistant", reply)] for text in said)
    return [{"role": role, "content": text} for pair in pairs for role, text in pair]


def requests(said, answered=False, window=99, **fields):
    for count in range(1, len(said) + 1):
        history = turns(said[:count])[: None if answered else -1][-window:]
        prompt = {"role": "system", "content": f"it is {count} o'clock"}
        yield {"id": count, "messages": [prompt, *history], **fields}


def learned(records, picker=PICKER):
    """The same texts must be learned from one batch as from a batch for each record."""
    results, records = [], list(records)
    for groups in ([records], [[record] for record in records]):
        with Engine() as engine:
            batches = [picker.pick(group) for group in groups]
            accepted = sum(engine.commit(batch).accepted for batch in batches)
        results.append([text for batch in batches for text in batch.texts if text])
        assert accepted == len(results[-1])
    assert results[0] == results[1]
    return results[0]


@pytest.mark.parametrize("answered", [False, True])
@pytest.mark.parametrize("window", [99, 5, 6])
def test_each_turn_counts_once(answered, window):
    assert learned(requests(SAID, answered, window)) == SAID


@pytest.mark.parametrize("answered", [False, True])
def test_people_who_say_the_same_each_count(answered):
    one = list(requests(SAID, answered))
    assert learned(one * 3) == SAID * 3
    assert learned(each for each in one for _ in "abc") == [t for t in SAID for _ in "abc"]


def test_whole_conversations_give_all_their_turns():
    whole = [{"messages": turns(SAID)}] * 2 + [{"messages": turns(SAID[:2], "well")}]
    whole += [{"messages": turns(SAID[:3])}]
    assert learned(whole) == SAID * 2 + SAID[:2] + SAID[:3]
    named = [{"session_id": n, "messages": turns(SAID[:n])} for n in (1, 2, 3)]
    assert learned(named) == SAID[:1] + SAID[:2] + SAID[:3]
    spoken = [{"who": n, "messages": turns(SAID[:n])} for n in (1, 2)]
    assert learned(spoken, Picker(Settings(speaker_field="who"))) == SAID[:1] + SAID[:2]


def test_retries_edits_and_tool_calls_repeat_nothing():
    first, second, third = requests(SAID[:3])
    call = [{"role": "assistant", "content": None}, {"role": "tool", "content": "sunny"}]
    edited = {"messages": turns([*SAID[:2], "to oslo"])[:-1]}
    log = [first, second, second, third, {"messages": third["messages"] + call}, edited]
    assert learned(log) == [*SAID[:3], "to oslo"]


@pytest.mark.parametrize("door", ["file", "pipe", "kafka"])
@pytest.mark.parametrize("bare", [False, True])
def test_across_restarts(door, bare, tmp_path):
    lines = [json.dumps(each["messages"] if bare else each) for each in requests(SAID)]
    path = tmp_path / "requests.jsonl"
    for part in (lines[:4], lines[4:]):
        append(path, part)
        with Engine(Settings(state=tmp_path / "state")) as engine:
            values = [line.encode() for line in part]
            for batch in {
                "file": FileSource(path, Settings(), follow=False).batches(
                    engine.positions(), Event()
                ),
                "pipe": stream_batches(iter([as_bytes(part)]), "stdin", PICKER, "live"),
                "kafka": [PICKER.pick(decode_values(values, [None] * len(part), PICKER))],
            }[door]:
                engine.commit(batch)
            count = engine.store.totals.sentences
    assert count == len(SAID)


@pytest.mark.parametrize("bare", [False, True])
def test_posts_that_share_a_commit_each_get_their_own_count(bare):
    posted = [each["messages"] if bare else each for each in requests(SAID)]
    bodies = [Body(json.dumps(each).encode(), PICKER, "json") for each in posted]
    with Engine() as engine:
        receipts = Intake(engine)._commit([SimpleNamespace(body=b, key=None) for b in bodies])
    assert [receipt.accepted for receipt in receipts] == [1] * len(SAID)


def test_forget_erases_the_hashes(tmp_path):
    with Engine(Settings(state=tmp_path)) as engine:
        engine.add(PICKER.pick(list(requests(SAID))))
        hashes = [
            key.to_bytes(8, signed=True) for (key,) in engine.store.query("SELECT key FROM chats")
        ]

        def on_disk():
            content = b"".join(file.read_bytes() for file in tmp_path.glob("state.db*"))
            return [each for each in hashes if each in content]

        assert on_disk()
        engine.forget("ostrow")
        assert not on_disk()


def test_no_hash_tells_a_masked_number():
    with Engine() as engine:
        for pin in ("4 8 2 9", "7 1 5 3"):
            engine.commit(PICKER.pick(list(requests([f"my pin is {pin}"]))))
        assert engine.store.query("SELECT open FROM chats") == [(2,)]


def test_a_turn_that_did_not_decode_is_added_once(tmp_path):
    lines = [json.dumps(r, ensure_ascii=False) for r in requests(["hi", "to rome", "café", "yes"])]
    (path := tmp_path / "a.jsonl").write_bytes("\n".join([*lines, ""]).encode("cp1252"))
    with Engine() as engine:
        for encoding, count in [("utf-8", 3), ("cp1252", 4)]:
            source = FileSource(path, Settings(encoding=encoding), follow=False)
            for batch in source.batches(engine.positions(), Event()):
                engine.commit(batch)
            assert engine.store.totals.sentences == count
