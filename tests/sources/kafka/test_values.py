from ablstream.config import Settings
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka import batches

VALUES = [b'{"text": "to rome"}', b"{smiles} hello", b"", b'{"text": "cut', b"\xff", b' {"id": 1}']


def decode_values(sent, settings):
    picker = Picker(settings)
    return picker.pick(batches.decode_values(sent, [None] * len(sent), picker))


def test_json_objects_are_not_learned_as_text_by_default():
    batch = decode_values(VALUES, Settings())
    assert batch.texts == ["to rome", "{smiles} hello", "", "", "", ""]
    reasons = [(rejection.record, rejection.reason) for rejection in batch.rejections]
    assert reasons == [(3, "malformed"), (4, "invalid_utf8"), (5, "missing_field")]
    assert [decode_values([value], Settings()).texts[0] for value in VALUES] == batch.texts


def test_the_text_format_takes_values_as_they_are():
    assert decode_values(VALUES[:1], Settings(input_format="text")).texts == ['{"text": "to rome"}']
