"""The optional encoder, with the real runtime and a small model from the Hugging Face hub."""

import os

import pytest

from ablstream import Engine, Settings
from ablstream.errors import SettingsError
from ablstream.learn.intents.encoder import Encoder
from tests.learn.test_intents import ids, requests, texts

pytestmark = pytest.mark.soak  # PyTorch alone takes a quarter of a minute to import
NAME = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def runtime():
    if os.environ.get("CI") != "true":
        pytest.importorskip("sentence_transformers")


def test_no_utterance_is_encoded_twice_and_later_commands_need_no_model(tmp_path, monkeypatch):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, s: seen.extend(s) or encode(self, s))
    lines = requests(400, names=["weather", "music", "shop"])
    for part in (lines[:300], lines[300:]):
        with Engine(Settings(state=tmp_path, encoder=NAME)) as engine:
            engine.learn(texts(part))
            snapshot = engine.publish()
    assert sorted(map(" ".join, seen)) == sorted(set(texts(lines)))
    named = {}
    for label, (_, name) in zip(ids(snapshot, lines), lines, strict=True):
        assert named.setdefault(label, name) == name

    with Engine(Settings(state=tmp_path)) as engine:
        taught = engine.teach([{"text": "play some jazz music", "intent": "play"}])
        assert taught.parse("play some rock music").intent.name == "play"
        stored = len(engine.store.get("encodings")["hashes"])
        engine.forget("milk")
        assert 0 < len(engine.store.get("encodings")["hashes"]) < stored
    assert len(seen) == len(set(texts(lines)))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"The encoder .* cannot be loaded"):
        Engine(Settings(encoder=str(tmp_path)))
