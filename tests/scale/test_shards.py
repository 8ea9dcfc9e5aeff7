from contextlib import ExitStack

import pytest

from ablstream import Engine, Settings, Snapshot
from ablstream.demo import sample_stream
from ablstream.errors import EditError
from ablstream.scale.merger import Merger
from ablstream.scale.message_topic import MessageTopic
from ablstream.scale.shard_message import ShardMessage, read_message
from ablstream.trees.evidence_format import pack_evidence
from tests.forking import Daemon, ablstream
from tests.processes import PATIENCE


@pytest.mark.soak
def test_three_shards_one_killed_count_every_sentence_once(kafka, tmp_path):
    topic, stream = kafka.topic(6), sample_stream(3600)
    shared = ["--evidence-topic", kafka.url(f"{topic}-evidence"), "--snapshot-every", 1]

    def shard(number, total=3, state=None):
        share = ["--source", kafka.url(topic), "--shard", f"{number}/{total}"]
        return running.enter_context(Daemon(tmp_path / (state or str(number)), *share, *shared))

    def produce(texts):
        for partition in range(6):
            kafka.produce(topic, texts[partition::6], partition)

    with ExitStack() as running:
        merger = running.enter_context(Daemon(tmp_path / "merger", *shared))
        shards = [shard(number) for number in range(3)]
        produce(stream[:1200])
        merger.wait_for_status(retained=1200)
        produce(stream[1200:2400])
        shards[1].kill()
        produce([*stream[2400:], *["one rare name a", "one rare name b", "one rare name c"]])
        silent = 'ablstream_source_up{source="shard 1/3"} 0.0'
        merger.wait_for(lambda: silent in merger.http.get("/metrics").text)
        shard(1)
        merger.wait_for_status(sentences=3603, retained=3603, pending=False)

        said = sum(text.split().count("to") for text in stream)
        assert merger.http.get("/v1/phrases?text=to").json()["count"] == said
        assert merger.http.get("/v1/phrases?text=rare name").json()["count"] == 3
        assert merger.http.get("/v1/phrases?text=name a").json()["count"] == 0
        latest = Snapshot.from_bytes(merger.http.get("/v1/snapshots/latest").content)
        assert (latest.sentences, latest.coverage > 0.8) == (3603, True)

        shard(0, total=2, state="other")
        assert merger.process.wait(PATIENCE) == 1
        assert "mixes sets of 2 and 3 shards" in merger.log


def test_a_late_or_repeated_message_changes_nothing():
    def message(shard):
        evidence, counters = shard.share()
        sent = ShardMessage(0, 1, 1.0, shard.tokenizer, counters, pack_evidence(evidence))
        return read_message(sent.to_bytes(), "topic")

    with Engine() as shard, Engine() as engine:
        merger = Merger(engine, "kafka://127.0.0.1:1/never-contacted", [])
        shard.learn(["call zebulon"] * 10)
        early = message(shard)
        shard.learn(["call home"] * 10)
        merger.take(late := message(shard), 0)
        assert engine.publish().sentences == 20
        for again in (late, early):
            merger.take(again, 0)
        assert (engine.status()["retained"], engine.publish().version) == (20, 1)

        with pytest.raises(EditError, match="on every shard first"):
            engine.forget("zebulon")
        shard.forget("zebulon")
        merger.take(message(shard), 0)
        engine.forget("zebulon")
        assert [info.version for info in engine.snapshots.list()] == [2]
        assert b"zebulon" not in engine.snapshots.read()


def test_the_latest_snapshot_is_sent_to_a_topic(kafka, tmp_path):
    url = kafka.url(f"{kafka.topic()}-snapshots")
    with Daemon(tmp_path, "--publish-to", url, "--snapshot-every", 0.2) as daemon:
        daemon.http.post("/v1/sentences", content="\n".join(sample_stream(300)))
        daemon.wait_for(MessageTopic(url, Settings()).follow)
    exports = (
        ablstream("export", "--format", "json", *at)
        for at in (["--snapshot", url], ["--state", tmp_path])
    )
    assert next(exports).stdout == next(exports).stdout
