"""A pretrained sentence encoder, which may help to find intents. No snapshot needs it."""

from typing import Any

import numpy as np

from ablstream.arrays import Float32s
from ablstream.errors import SettingsError
from ablstream.grammar.hashing import hash_whole
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import join_words

Encodings = dict[str, Any]  # as stored: the encoder's name, sentences' hashes, a byte a dimension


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
        self.name = name

    def encode(self, sentences: Sentences) -> np.ndarray:
        texts = list(map(join_words, sentences))
        vectors = self._model.encode(texts, batch_size=64, show_progress_bar=False)
        return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def encode_sample(
    sentences: Sentences, encoder: Encoder | None, stored: Encodings | None
) -> tuple[Float32s | None, Encodings | None]:
    """A vector for each sentence, if all can be had, and what to store so as not to encode again.

    Only the sample's vectors are kept, so those of erased sentences go.
    """
    if stored and encoder and stored["name"] != encoder.name:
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
    name = encoder.name if encoder else stored and stored["name"]
    stored = {"name": name, "hashes": kept.astype("<i8").tobytes(), "vectors": rows.tobytes()}
    return unit_rows(rows.astype(np.float32)) if len(kept) == len(hashes) else None, stored
