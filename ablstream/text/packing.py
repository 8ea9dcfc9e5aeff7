"""The stored form of sentences: a msgpack map of the words and little-endian arrays."""

import msgpack
import numpy as np

from ablstream.text.sentences import BOUNDARY, Sentences

_OPTIONAL = {"speakers": "<u8", "voices": "<i4"}


def pack_sentences(sentences: Sentences) -> bytes:
    text, weights = sentences.text.astype("<i4"), sentences.weights.astype("<i8")
    fields = {"words": sentences.words, "text": text.data, "weights": weights.data}
    for name, kind in _OPTIONAL.items():
        if (array := getattr(sentences, name)) is not None:
            fields[name] = array.astype(kind).tobytes()
    return msgpack.packb(fields)


def unpack_sentences(packed: bytes) -> Sentences:
    """Raises ValueError unless the result is safe to hand to a kernel."""
    try:
        fields = msgpack.unpackb(packed)
        words = fields["words"]
        text = np.frombuffer(fields["text"], "<i4").astype(np.int32)
        weights = np.frombuffer(fields["weights"], "<i8").astype(np.int64)
        speakers, voices = (
            np.frombuffer(fields[name], kind).reshape(len(weights), *shape).copy()
            if name in fields
            else None
            for (name, kind), shape in zip(_OPTIONAL.items(), ((), (2,)), strict=True)
        )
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
    return Sentences(words, text, weights, speakers, voices)
