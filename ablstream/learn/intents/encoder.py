"""A pretrained sentence encoder, which may help to find intents. No snapshot needs it."""

from hashlib import sha256
from typing import Any

import numpy as np

from ablstream.arrays import Float32s
from ablstream.errors import SettingsError
from ablstream.grammar.hashing import hash_whole
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import join_words

# As stored: the encoder's digest as "name", sentences' hashes, and int8 vectors.
Encodings = dict[str, Any]

_PROBE = "Is it 20°C in Zürich, or 東京? please don't book two flights for <number>"


class Encoder:
    def __init__(self, name: str) -> None:
        """By its name on the Hugging Face hub, or its folder."""
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise SettingsError("--encoder needs the extra: pip install '.[encoder]'") from None
        try:
            self._model = SentenceTransformer(name, device="cpu")
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise SettingsError(f"The encoder {name!r} cannot be loaded: {cause}") from None
        self.digest = self._digest()

    def encode(self, sentences: Sentences) -> np.ndarray:
        return self._encode(list(map(join_words, sentences)))

    def _digest(self) -> str:
        """A folder or a hub name may come to hold another model. The probe shows a change that
        is not in the weights: of the tokenizer, the prompt or the pooling.
        """
        digest = sha256(self._encode([_PROBE]).tobytes())
        for weights in self._model.parameters():
            digest.update(weights.detach().float().contiguous().numpy())
        return digest.hexdigest()

    def _encode(self, texts: list[str]) -> np.ndarray:
        vectors = self._model.encode(texts, batch_size=64, show_progress_bar=False)
        return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def encode_sample(
    sentences: Sentences, encoder: Encoder | None, stored: Encodings | None
) -> tuple[Float32s | None, Encodings | None]:
    """A vector for each sentence, if all can be had, and what to store so as not to encode again.

    Only the sample's vectors are kept, so those of erased sentences go.
    """
    if stored and encoder and stored["name"] != encoder.digest:
        stored = None
    if not (stored or encoder):
        return None, None
    hashes, vectors = hash_whole(sentences), {}
    if stored:
        known = np.frombuffer(stored["hashes"], "<i8").tolist()
        rows = np.frombuffer(stored["vectors"], np.int8).reshape(len(known), -1)
        vectors = dict(zip(known, rows, strict=True))
    if encoder and len(new := np.flatnonzero(~np.isin(hashes, list(vectors)))):
        vectors.update(zip(hashes[new].tolist(), encoder.encode(sentences.take(new)), strict=True))
    if not len(kept := hashes[np.isin(hashes, list(vectors))]):
        return None, None
    rows = np.stack([vectors[key] for key in kept.tolist()])
    name = encoder.digest if encoder else stored and stored["name"]
    stored = {"name": name, "hashes": kept.astype("<i8").tobytes(), "vectors": rows.tobytes()}
    return unit_rows(rows.astype(np.float32)) if len(kept) == len(hashes) else None, stored
