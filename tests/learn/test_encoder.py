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


@pytest.mark.parametrize("changed", ["weights", "prompt"])
def test_a_model_that_is_replaced_in_its_folder_encodes_all_again(tmp_path, monkeypatch, changed):
    from sentence_transformers import SentenceTransformer

    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, s: seen.extend(s) or encode(self, s))
    model, folder = SentenceTransformer(NAME, device="cpu"), str(tmp_path / "model")

    def count_encoded(lines):
        seen.clear()
        model.save(folder, create_model_card=False)
        with Engine(Settings(state=tmp_path / "state", encoder=folder)) as engine:
            engine.learn(lines)
            engine.publish()
        return len(seen)

    assert count_encoded(["play jazz", "play rock", "buy milk"]) == 3
    assert count_encoded(["buy eggs"]) == 1
    if changed == "weights":
        next(model.parameters()).data[model.tokenizer.vocab["jazz"]] *= -1
    else:
        model.prompts, model.default_prompt_name = {"query": "a request: "}, "query"
    assert count_encoded(["buy tea"]) == 5


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"The encoder .* cannot be loaded"):
        Engine(Settings(encoder=str(tmp_path)))
