"""The plain form in which a snapshot holds the scorer, and the checks made on reading it.

Numbers are whole, so they come back from msgpack and from JSON exactly as they were.
"""

from functools import cache
from importlib.resources import files
from math import prod
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ablstream.brackets.inputs import LINK_WIDTH, SPAN_WIDTH
from ablstream.brackets.network import REACH, Weights
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, WORD_WIDTH, Statistics
from ablstream.brackets.vocabulary import Vocabulary
from ablstream.errors import SnapshotError
from ablstream.text.phrase_table import ABSENT, PhraseTable

FORMAT = 1  # changes with the meaning of anything that inputs.py or network.py computes
WEIGHTS_FILE = files("ablstream.brackets") / "weights.json"

_WEIGHT_STEP = np.float32(1 / 1024)
_MAX_LAYER_WIDTH = 256


@cache
def fitted_weights() -> Weights:
    return _decode_weights(orjson.loads(WEIGHTS_FILE.read_bytes()))


def encode(statistics: Statistics, weights: Weights) -> dict[str, Any]:
    longer = slice(len(statistics.lexicon.words), None)
    return {
        "format": FORMAT,
        "mirrored": statistics.mirrored,
        "words": list(statistics.lexicon.words),
        "endings": list(statistics.lexicon.endings),
        "word_features": _encode_array(statistics.word_features),
        "classes": _encode_array(statistics.classes),
        "pair_features": _encode_array(statistics.pair_features),
        "prefix": _encode_array(statistics.phrases.prefix[longer]),
        "last": _encode_array(statistics.phrases.last[longer]),
        "phrase_features": _encode_array(statistics.phrase_features),
        "weights": encode_weights(weights),
    }


def encode_weights(weights: Weights) -> dict[str, Any]:
    steps = (np.rint(matrix / _WEIGHT_STEP).astype(np.int16) for matrix in weights)
    return dict(zip(Weights._fields, map(_encode_array, steps), strict=True))


def decode(data: Any) -> tuple[Statistics, Weights]:
    try:
        _require(data["format"] == FORMAT, "its format is unknown to this release")
        return _decode_statistics(data), _decode_weights(data["weights"])
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        cause = "a part is missing or of the wrong type"
        raise SnapshotError(f"the snapshot's bracket model cannot be read: {cause}") from error


def _decode_statistics(data: Any) -> Statistics:
    words, endings = data["words"], data["endings"]
    for strings in (words, endings):
        _require(type(strings) is list and set(map(type, strings)) <= {str}, "words must be text")
    _require(words[:1] == [""] and len(set(words)) == len(words), "its words are not distinct")
    _require(type(data["mirrored"]) is bool, "its direction is neither true nor false")
    lexicon = Vocabulary(words, endings)

    pairs = _decode_array(data, "pair_features", np.int8, None, None, PAIR_WIDTH)
    classes = _decode_array(data, "classes", np.int32, len(lexicon))
    _require(classes.min() >= 0 and classes.max() < min(pairs.shape[:2]), "a class is unknown")

    prefix = _decode_array(data, "prefix", np.int32, None)
    last = _decode_array(data, "last", np.int32, len(prefix))
    rows = len(words) + np.arange(len(prefix))
    known = (prefix > 0) & (prefix < rows) & (last > 0) & (last < len(words))
    ordered = np.diff(prefix.astype(np.int64) * len(words) + last) > 0
    _require(known.all() and ordered.all(), "its phrases are out of order")
    phrases = PhraseTable(
        np.concatenate((np.full(len(words), ABSENT, np.int32), prefix)),
        np.concatenate((np.arange(len(words), dtype=np.int32), last)),
    )
    return Statistics(
        data["mirrored"],
        lexicon,
        _decode_array(data, "word_features", np.int8, len(lexicon), WORD_WIDTH),
        classes,
        pairs,
        phrases,
        _decode_array(data, "phrase_features", np.int8, len(prefix), PHRASE_WIDTH),
    )


def _decode_weights(data: Any) -> Weights:
    def layer(name: str, inputs: int, outputs: int | None = None) -> NDArray[Any]:
        matrix = _decode_array(data, name, np.int16, inputs + 1, outputs)
        _require(0 < matrix.shape[1] <= _MAX_LAYER_WIDTH, f"{name} has the wrong shape")
        return matrix * _WEIGHT_STEP

    word, span = layer("word", WORD_WIDTH), layer("span", SPAN_WIDTH)
    gap = layer("gap", 2 * REACH * (word.shape[1] + LINK_WIDTH))
    roles = layer("roles", gap.shape[1], 3 * span.shape[1])
    hidden = layer("hidden", span.shape[1])
    return Weights(word, gap, roles, span, hidden, layer("score", hidden.shape[1], 1))


def _encode_array(array: NDArray[Any]) -> dict[str, Any]:
    return {"shape": list(array.shape), "values": array.ravel().tolist()}


def _decode_array(data: Any, name: str, dtype: type, *expected: int | None) -> NDArray[Any]:
    """None in `expected` allows any size."""
    shape, values = data[name]["shape"], data[name]["values"]
    fits = all(wanted in (size, None) for size, wanted in zip(shape, expected, strict=True))
    _require(fits and prod(map(int, shape)) == len(values), f"{name} has the wrong shape")
    _require(set(map(type, values)) <= {int}, f"{name} must hold whole numbers")
    return np.fromiter(values, dtype, len(values)).reshape(shape)


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise SnapshotError(f"the snapshot's bracket model cannot be read: {fault}")
