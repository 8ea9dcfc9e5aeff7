"""A pretrained sentence encoder on ONNX Runtime, which helps learning. No snapshot needs it."""

from collections import defaultdict
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import numpy as np

from ablstream.arrays import Float32s, Records
from ablstream.errors import SettingsError
from ablstream.grammar.hashing import hash_whole
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.threads import side_by_side
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import join_words

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENS = 256  # of an utterance, and of a batch


class Encoder:
    """An utterance's vector is the mean of its tokens' vectors."""

    def __init__(self, name: str) -> None:
        """By its name on the Hugging Face hub, or its folder."""
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise SettingsError("--encoder needs the extra: pip install '.[encoder]'") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches are small, and run side by side instead
        try:
            graph, words = _find(name, *_GRAPHS), _find(name, "tokenizer.json")
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(words))
        except Exception as error:  # neither library has a base class for its errors
            cause = str(error).partition("\n")[0]
            raise SettingsError(f"The encoder {name!r} cannot be loaded: {cause}") from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(_TOKENS)
        self._tokenizer = tokenizer.compile()
        # A folder or a hub name may come to hold another model.
        with graph.open("rb") as file:
            self.digest = file_digest(file, lambda: sha256(words.read_bytes())).hexdigest()

    def encode(self, sentences: Sentences) -> Records:
        """In int8. A batch has utterances of one length, so none is padded."""
        tokens = [self._tokenizer.encode(join_words(words)).ids for words in sentences]
        by_length = defaultdict(list)
        for index, own in enumerate(tokens):
            by_length[len(own)].append(index)
        batches = [
            alike[first : first + _TOKENS // length]
            for length, alike in by_length.items()
            for first in range(0, len(alike), _TOKENS // length)
        ]
        vectors = side_by_side(lambda batch: self._run([tokens[i] for i in batch]), batches)
        return np.concatenate(vectors)[np.argsort(np.concatenate(batches))]

    def _run(self, tokens: list[list[int]]) -> Records:
        ids = np.array(tokens, np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        wanted = {each.name: given[each.name] for each in self._session.get_inputs()}
        vectors = self._session.run(None, wanted)[0].mean(axis=1)
        return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def _find(name: str, *files: str) -> Path:
    """The first of `files` that the model has."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    for file in files:
        folder = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=file)
        if (path := Path(folder, file)).is_file():
            return path
    raise FileNotFoundError(
        f"it has no {files[-1]}. Give an ONNX export, such as Xenova/all-MiniLM-L6-v2."
    )


class Encodings:
    """The vectors of sentences, so that none is encoded twice.

    Only those that were asked for are stored again, so those of erased sentences go.
    """

    def __init__(self, encoder: Encoder | None, stored: dict[str, Any] | None) -> None:
        self._encoder, self._name = encoder, encoder.digest if encoder else None
        self._known: dict[int, Records] = {}
        self._used: dict[int, Records] = {}
        if stored and self._name in (None, stored["name"]):
            hashes = np.frombuffer(stored["hashes"], "<i8").tolist()
            rows = np.frombuffer(stored["vectors"], np.int8).reshape(len(hashes), -1)
            self._known, self._name = dict(zip(hashes, rows, strict=True)), stored["name"]

    @property
    def size(self) -> int:
        return len(self._used)

    def of(self, sentences: Sentences) -> Float32s | None:
        """[sentence, dimension]: of length 1, or 0 if it cannot be had. None if none can."""
        if not (self._encoder or self._known):
            return None
        hashes, known = hash_whole(sentences), self._known
        if self._encoder and len(new := np.flatnonzero(~np.isin(hashes, list(known)))):
            vectors = self._encoder.encode(sentences.take(new))
            known.update(zip(hashes[new].tolist(), vectors, strict=True))
        if not (found := {key: known[key] for key in hashes.tolist() if key in known}):
            return None
        self._used |= found
        missing = np.zeros_like(next(iter(found.values())))
        return unit_rows(np.array([found.get(key, missing) for key in hashes.tolist()], np.float32))

    def to_dict(self) -> dict[str, Any] | None:
        if not self._used:
            return None
        hashes, vectors = np.array(list(self._used), "<i8"), np.array(list(self._used.values()))
        return {"name": self._name, "hashes": hashes.tobytes(), "vectors": vectors.tobytes()}
