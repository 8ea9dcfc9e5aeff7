"""The stored form of sentences: a msgpack map of the words and two little-endian arrays."""

import msgpack
import numpy as np

from ablstream.text.sentences import BOUNDARY, Sentences


def pack_sentences(sentences: Sentences) -> bytes:
    text, weights = sentences.text.astype("<i4"), sentences.weights.astype("<i8")
    return msgpack.packb({"words": sentences.words, "text": text.data, "weights": weights.data})


def unpack_sentences(packed: bytes) -> Sentences:
    """Raises ValueError unless the result is safe to hand to a kernel."""
    try:
        fields = msgpack.unpackb(packed)
        words = fields["words"]
        text = np.frombuffer(fields["text"], "<i4").astype(np.int32)
        weights = np.frombuffer(fields["weights"], "<i8").astype(np.int64)
        sound = (
            set(map(type, words)) == {str}
            and words[BOUNDARY] == ""
            and words.count("") == 1
            and 0 <= text.min(initial=0) <= text.max(initial=0) < len(words)
            and np.count_nonzero(text == BOUNDARY) == len(weights)
            and not text[-1:].any()
            and weights.min(initial=1) > 0
        )
    except (KeyError, TypeError, AttributeError, msgpack.UnpackException) as error:
        raise ValueError("sentences are malformed") from error
    if not sound:
        raise ValueError("sentences disagree with their vocabulary")
    return Sentences(words, text, weights)
