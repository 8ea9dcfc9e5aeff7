"""Conversation logs on a topic."""

import json

import pytest

from tests.sources.logs import LOGS, NEEDING_OPTIONS, SPEAKERS, TEXTS, heard

FRAME = b"\0\0\0\0\x07"  # Schema Registry's, with the id 7
AVRO = FRAME + b"\x06ana\x12play jazz"
PROTOBUF = b"\n\x03ana\x12\tplay jazz"


def filled(broker, values, **options):
    topic = broker.topic()
    broker.produce(topic, values, **options)
    return broker.url(topic)


@pytest.mark.parametrize("name", [name for name, log in LOGS.items() if log.values])
def test_values_are_read_as_their_files_are(any_kafka, reading, name):
    _, options, speakers, values = LOGS[name]
    url = filled(any_kafka, values)
    if name in NEEDING_OPTIONS:
        refused = reading(url)
        assert NEEDING_OPTIONS[name] in refused.failure()
        assert refused.texts == []
    assert heard(reading(url, **options).until(3).batches) == (TEXTS, speakers)


def test_a_topic_whose_text_has_another_name_is_not_passed_over(any_kafka, reading):
    url = filled(any_kafka, ['{"said": "hello"}'] * 8, **{"linger.ms": 5000})
    refused = reading(url)
    assert ("--text-field" in refused.failure(), refused.texts) == (True, [])
    assert reading(url, refused.positions, text_field="said").until(8).stop().texts == ["hello"] * 8
    assert len(reading(url + refused.advice(), refused.positions).until(8).rejections) == 8


def test_the_key_is_the_speaker_when_it_is_named(any_kafka, reading):
    values = [TEXTS[0], json.dumps({"text": TEXTS[1]}), TEXTS[2]]
    url = filled(any_kafka, values, keys=SPEAKERS)
    assert heard(reading(url, speaker_field="key").until(3).stop().batches) == (TEXTS, SPEAKERS)
    assert heard(reading(url).until(3).batches) == (TEXTS, None)


def test_framed_json_is_read_and_framed_avro_stops_intake(kafka, reading):
    framed = FRAME + b'{"user": "ana", "text": "play jazz"}'
    url = filled(kafka, [framed, AVRO, "after"])
    first = reading(url)
    assert "partition 0, offset 1 is framed by Schema Registry" in first.failure()
    assert first.texts == ["play jazz"]
    assert [each["offsets"] for each in first.positions.values()] == [[[0, 1]]]
    assert reading(url, first.positions).advice() == first.advice()
    resumed = reading(url + first.advice(), first.positions).until(2)
    assert (resumed.texts, len(resumed.rejections)) == (["", "after"], 1)


def test_binary_values_stop_intake_unless_they_are_few(any_kafka, reading):
    refused = reading(filled(any_kafka, [PROTOBUF] * 3))
    assert "is binary" in refused.failure()
    assert refused.texts == []
    url = filled(any_kafka, ["a", PROTOBUF, "b"], **{"linger.ms": 5000})
    assert reading(url).until(3).texts == ["a", "", "b"]
