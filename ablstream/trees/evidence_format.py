"""Evidence as bytes: a msgpack map of little-endian arrays, compressed with Zstandard."""

from typing import Any

import msgpack
import numpy as np
import zstandard
from scipy.sparse import csr_array

from ablstream.errors import InputError
from ablstream.stored_arrays import within
from ablstream.text.packing import pack_sentences, unpack_sentences
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.trees.evidence import Evidence, Witnesses
from ablstream.trees.gathering import LONGEST_PHRASE

FORMAT = 1
MAX_UNPACKED_BYTES = 2 << 30
_MOST_USES = 2**53  # so that the sums of many parts fit 64 bits

_TYPES = {
    "prefix": "<i4",
    "last": "<i4",
    "counts": "<i8",
    "utterances": "<i8",
    "public": "u1",
    "witness_rows": "<i4",
    "witness_utterances": "<u8",
    "witness_repeats": "<i8",
    "sample_hashes": "<u8",
} | {f"{side}_{part}": "<i4" for side in ("left", "right") for part in ("sizes", "words", "counts")}


def pack_evidence(evidence: Evidence) -> bytes:
    arrays = vars(evidence) | vars(evidence.phrases)
    arrays |= {f"witness_{name}": array for name, array in evidence.witnesses._asdict().items()}
    for side in ("left", "right"):
        matrix = arrays[side]
        arrays[f"{side}_sizes"] = np.diff(matrix.indptr)
        arrays[f"{side}_words"], arrays[f"{side}_counts"] = matrix.indices, matrix.data
    fields = {name: np.ascontiguousarray(arrays[name], kind).data for name, kind in _TYPES.items()}
    sample = {"sample": pack_sentences(evidence.sample), "threshold": evidence.sample_threshold}
    packed = msgpack.packb({"format": FORMAT, **sample, **fields})
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(packed)


def unpack_evidence(packed: bytes) -> Evidence:
    """Raises InputError unless the result is safe to hand to a kernel."""
    try:
        _require(0 <= zstandard.frame_content_size(packed) <= MAX_UNPACKED_BYTES, "it is too large")
        fields = msgpack.unpackb(zstandard.decompress(packed))
        _require(fields["format"] == FORMAT, "its format is unknown to this release")
        return _assemble(fields)
    except (ValueError, LookupError, TypeError, zstandard.ZstdError) as error:
        raise InputError(f"Evidence cannot be read: {error}") from error


def _assemble(fields: dict[str, Any]) -> Evidence:
    arrays = {name: np.frombuffer(fields.pop(name), kind).copy() for name, kind in _TYPES.items()}
    sample = unpack_sentences(fields["sample"])
    prefix, last, vocabulary = arrays["prefix"], arrays["last"], len(sample.words)
    rows = np.arange(len(prefix))
    columns = ("last", "counts", "utterances", "public")
    _require(
        all(len(arrays[name]) == len(rows) >= vocabulary for name in columns), "a short column"
    )
    _require(
        (prefix[:vocabulary] == ABSENT).all()
        and ((prefix > 0) & (prefix < rows) & (last > 0))[vocabulary:].all()
        and within(last, vocabulary)
        and (np.diff(prefix.astype(np.int64) * vocabulary + last) > 0).all(),
        "its phrases are out of order",
    )
    phrases = PhraseTable(prefix, last)
    _require(len(phrases.levels) <= LONGEST_PHRASE, "a phrase is too long")
    counts = np.concatenate([arrays[name] for name in ("counts", "utterances", "witness_repeats")])
    _require(within(counts, _MOST_USES), "a count is out of range")
    witnesses = Witnesses(*(arrays[f"witness_{name}"] for name in Witnesses._fields))
    known = within(witnesses.rows, len(rows))
    _require(
        known and len(witnesses.rows) == len(witnesses.utterances) == len(witnesses.repeats),
        "a witness has no phrase",
    )
    _require(arrays["public"][0], "its boundary is not public")
    threshold = fields["threshold"]
    _require(0 <= threshold < _MOST_USES, "its sample's threshold is out of range")
    traffic = np.maximum(sample.weights, threshold, dtype=float).sum()
    _require(traffic < _MOST_USES, "its sample's weights are out of range")
    _require(len(arrays["sample_hashes"]) == len(sample), "a sentence has no hash")

    def neighbours(side: str) -> csr_array:
        sizes, counts = arrays[f"{side}_sizes"], arrays[f"{side}_counts"]
        fits = sizes.min() >= 0 and sizes.sum() == len(counts) and counts.min(initial=1) > 0
        _require(fits, "its neighbours are miscounted")
        offsets = np.cumsum(np.append(0, sizes), dtype=np.int32)
        entries = (counts, arrays[f"{side}_words"], offsets)
        matrix = csr_array(entries, shape=(len(rows), vocabulary))
        matrix.check_format()
        return matrix

    return Evidence(
        phrases=phrases,
        counts=arrays["counts"],
        utterances=arrays["utterances"],
        public=arrays["public"] > 0,
        left=neighbours("left"),
        right=neighbours("right"),
        witnesses=witnesses,
        sample=sample,
        sample_hashes=arrays["sample_hashes"],
        sample_threshold=float(threshold),
    )


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
