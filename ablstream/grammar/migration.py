"""Bring a stored snapshot of an earlier format to today's form. No other code knows of those."""

from itertools import groupby
from typing import Any

import numpy as np

from ablstream.grammar.hashing import hash_utterances
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.slots.recall import Taught
from ablstream.stored_arrays import encode_array
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold


def upgraded(data: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    if tagger := data.get("tagger"):
        changed["tagger"] = _upgraded_tagger(tagger, _taught_utterances(data))
    if classifier := data.get("classifier"):
        # Format 2 had no assistant: its names rode on the classifier's clusters.
        ids = np.array([int(label[1:]) for label in data["intents"]])
        changed["classifier"] = classifier | {
            "ids": encode_array(ids),
            "outputs": classifier["intents"],
        }
        taught = hash_utterances(Sentences.from_words(_answers_in(classifier))).tolist()
        intents = ids[np.array(classifier["taught_intents"]["values"], int)].tolist()
        changed["recall"] = Recall.of(taught, intents).to_dict()
    return data | changed


def _answers_in(classifier: dict[str, Any]) -> list[list[str]]:
    """Format 2 spelled out those that were given an intent."""
    runs = groupby(classifier["taught"]["values"], bool)
    return [[classifier["words"][word] for word in run] for is_word, run in runs if is_word]


def _taught_utterances(data: dict[str, Any]) -> list[list[str]]:
    examples = (each for intent in data["intents"].values() for each in intent["annotated"])
    answers = _answers_in(data["classifier"]) if data.get("classifier") else []
    return [*(example["phrase"].split(" ") for example in examples), *answers]


def _upgraded_tagger(tagger: dict[str, Any], utterances: list[list[str]]) -> dict[str, Any]:
    """Format 2 hashed no word, and recalled an utterance by a hash of its words' numbers.

    That cannot be undone, so one that is not among `utterances` is left to the weights.
    """
    vocabulary, old = tagger["vocabulary"], Taught.from_dict(tagger, len(tagger["names"]))
    numbers = {fold(word): number for number, word in enumerate(vocabulary["words"], 2)}
    rows = {digest: row for row, digest in enumerate(old.hashes.tolist())}
    offsets, slots = old.offsets.tolist(), list(map(tuple, old.slots.tolist()))
    recalled, markings = [], []
    for words in utterances:
        row = rows.get(_hash_of_format_2([numbers.get(fold(word), 1) for word in words]))
        if row is not None:
            recalled.append(words)
            markings.append(tuple(slots[offsets[row] : offsets[row + 1]]))
    taught = Taught.of(hash_utterances(Sentences.from_words(recalled)).tolist(), markings)
    hashes = encode_array(np.zeros(0, np.int32))
    return tagger | taught.to_dict() | {"vocabulary": vocabulary | {"hashes": hashes}}


def _hash_of_format_2(numbers: list[int]) -> int:
    total = 0
    for number in numbers:
        total = (total ^ (total >> 29) ^ number) * 0x2545F4914F6CDD1D + 1
        total = (total + 2**63) % 2**64 - 2**63
    return total
