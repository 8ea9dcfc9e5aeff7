"""The plain form in which a snapshot holds the scorer, and the checks made on reading it.

Numbers are whole, so they come back from msgpack and from JSON exactly as they were.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import orjson

from ablstream.brackets.network import SHAPES, Weights
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, WORD_WIDTH, Statistics
from ablstream.brackets.vocabulary import Vocabulary
from ablstream.errors import SnapshotError
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.phrase_table import ABSENT, PhraseTable

FORMAT = 1  # changes with the meaning of anything that network.py describes
WEIGHTS_FILE = files("ablstream.brackets") / "weights.json"

_WEIGHT_STEP = np.float32(1 / 1024)
_MAX_CLASSES = 256  # the scorer has a table of their pairs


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
        "word_features": encode_array(statistics.word_features),
        "classes": encode_array(statistics.classes),
        "pair_features": encode_array(statistics.pair_features),
        "prefix": encode_array(statistics.phrases.prefix[longer]),
        "last": encode_array(statistics.phrases.last[longer]),
        "phrase_features": encode_array(statistics.phrase_features),
        "weights": encode_weights(weights),
    }


def encode_weights(weights: Weights) -> dict[str, Any]:
    steps = (np.rint(matrix / _WEIGHT_STEP).astype(np.int16) for matrix in weights)
    return dict(zip(Weights._fields, map(encode_array, steps), strict=True))


def decode(data: Any) -> tuple[Statistics, Weights]:
    try:
        require(data["format"] == FORMAT, "the bracket model's format is unknown to this release")
        return _decode_statistics(data), _decode_weights(data["weights"])
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        cause = "a part is missing or of the wrong type"
        raise SnapshotError(f"the snapshot's bracket model cannot be read: {cause}") from error


def _decode_statistics(data: Any) -> Statistics:
    words, endings = data["words"], data["endings"]
    for strings in (words, endings):
        require(type(strings) is list and set(map(type, strings)) <= {str}, "words must be text")
    require(
        words[:1] == [""] and len(set(words)) == len(words),
        "the bracket model's words are not distinct",
    )
    require(
        type(data["mirrored"]) is bool, "the bracket model's direction is neither true nor false"
    )
    lexicon = Vocabulary(words, endings)

    pairs = decode_array(data, "pair_features", np.int8, None, None, PAIR_WIDTH)
    require(max(pairs.shape) <= _MAX_CLASSES, "the bracket model has too many classes")
    classes = decode_array(data, "classes", np.int32, len(lexicon))
    require(classes.min() >= 0 and classes.max() < min(pairs.shape[:2]), "a class is unknown")

    prefix = decode_array(data, "prefix", np.int32, None)
    last = decode_array(data, "last", np.int32, len(prefix))
    rows = len(words) + np.arange(len(prefix))
    known = (prefix > 0) & (prefix < rows) & (last > 0) & (last < len(words))
    ordered = np.diff(prefix.astype(np.int64) * len(words) + last) > 0
    require(known.all() and ordered.all(), "the bracket model's phrases are out of order")
    phrases = PhraseTable(
        np.concatenate((np.full(len(words), ABSENT, np.int32), prefix)),
        np.concatenate((np.arange(len(words), dtype=np.int32), last)),
    )
    return Statistics(
        data["mirrored"],
        lexicon,
        decode_array(data, "word_features", np.int8, len(lexicon), WORD_WIDTH),
        classes,
        pairs,
        phrases,
        decode_array(data, "phrase_features", np.int8, len(prefix), PHRASE_WIDTH),
    )


def _decode_weights(data: Any) -> Weights:
    steps = (decode_array(data, name, np.int16, *SHAPES[name]) for name in Weights._fields)
    return Weights(*(matrix * _WEIGHT_STEP for matrix in steps))
