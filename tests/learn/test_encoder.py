"""The optional encoder, with the real runtime and a small model from the Hugging Face hub."""

import json
import shutil

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from ablstream import Engine, Settings
from ablstream.errors import SettingsError
from ablstream.learn.intents.encoder import Encoder, Encodings
from ablstream.text.sentences import Sentences
from tests.learn.test_intents import ids, requests, texts

pytestmark = pytest.mark.soak  # it needs the hub
NAME = "Xenova/all-MiniLM-L6-v2"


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


@pytest.fixture
def folder(tmp_path):
    files = ["tokenizer.json", "onnx/model_quantized.onnx"]
    return shutil.copytree(snapshot_download(NAME, allow_patterns=files), tmp_path / "model")


def test_a_model_that_is_replaced_in_its_folder_encodes_all_again(tmp_path, monkeypatch, folder):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, s: seen.extend(s) or encode(self, s))

    def count_encoded(lines):
        seen.clear()
        with Engine(Settings(state=tmp_path / "state", encoder=str(folder))) as engine:
            engine.learn(lines)
            engine.publish()
        return len(seen)

    assert count_encoded(["play jazz", "play rock", "buy milk"]) == 3
    assert count_encoded(["buy eggs"]) == 1
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    words = tokenizer["model"]["vocab"]
    words["jazz"], words["milk"] = words["milk"], words["jazz"]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert count_encoded(["buy tea"]) == 5


def test_vectors_come_in_order_and_show_meaning_at_any_length():
    lines = ["wake me up at seven", "buy milk", "set an alarm", "milk " * 900, "get some groceries"]
    vectors = Encodings(Encoder(NAME), None).of(Sentences.from_words(map(str.split, lines)))
    nearest = (vectors @ vectors.T - np.eye(len(lines))).argmax(axis=1)
    assert nearest[[0, 2, 3, 4]].tolist() == [2, 0, 1, 1]


def test_answers_are_encoded_kept_and_erased(tmp_path):
    answers = [{"text": "will it be rainy", "intent": "a"}, {"text": "some tunes", "intent": "b"}]
    with Engine(Settings(state=tmp_path, encoder=NAME)) as engine:
        engine.learn(texts(requests(200, names=["weather", "music"])))
        engine.publish()
        before = len(engine.store.get("encodings")["hashes"])
        engine.teach(answers)
        assert len(engine.store.get("encodings")["hashes"]) == before + 2 * 8
    with Engine(Settings(state=tmp_path)) as engine:
        engine.forget("tunes")
        assert len(engine.store.get("encodings")["hashes"]) == before + 8


def test_a_model_without_an_onnx_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"cannot be loaded: it has no model\.onnx"):
        Engine(Settings(encoder=str(tmp_path)))
