"""Bring an earlier state up to date. engine/migration.py does the part that needs a snapshot."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ablstream.store.counters import Counters
from ablstream.store.database import FORMAT
from ablstream.text.masking import NUMBER, PLACEHOLDER_OF, hide_numbers
from ablstream.text.packing import pack_sentences, unpack_sentences
from ablstream.text.sentences import Sentences

if TYPE_CHECKING:
    from ablstream.store.store import Store

_DIGIT = re.compile(r"\d")


def migrate(store: "Store") -> None:
    """In one transaction, so a crash leaves the old state whole."""
    tokenizer = store.get("tokenizer") or {"mask": False}
    first, last = store.batch_range()
    with store.transaction():
        for number in range(first + 1, last + 1) if tokenizer["mask"] and store.format == 1 else ():
            try:
                sentences = unpack_sentences(store.batch(number))
            except ValueError as error:
                raise store.damage(error) from error
            if masked := _mask(sentences, tokenizer["name"] == "whitespace"):
                store.erasures.add({})
                store.query("DELETE FROM batches WHERE key = ?", number)
                store.append_batch(pack_sentences(masked), number)
        if assignments := store.get("assignments"):  # all its utterances are equally old
            store.put("assignments", assignments | {"births": bytes(len(assignments["ids"]))})
        store.put("upgrading", True)
        store.count(Counters(changes=1))  # the next snapshot has more in it
        store.query(f"PRAGMA user_version = {FORMAT}")


def _mask(sentences: Sentences, by_spaces: bool) -> Sentences | None:
    """Format 1 masked fewer numbers. None if there is nothing to mask."""
    numeric = np.array([bool(_DIGIT.search(word)) for word in sentences.words])
    suspects = np.flatnonzero(sentences.holding(numeric))
    changed = {
        place: masked
        for place, words in zip(suspects.tolist(), sentences.take(suspects), strict=True)
        if (masked := _mask_words(words, by_spaces)) != words
    }
    if not changed:
        return None
    masked_sentences = (changed.get(place, words) for place, words in enumerate(sentences))
    return replace(Sentences.from_words(masked_sentences), weights=sentences.weights)


def _mask_words(words: list[str], by_spaces: bool) -> list[str]:
    # Digits that only spaces kept apart were masked already, so the dropped marks were commas.
    gap = " " if by_spaces else ", "
    masked = hide_numbers(gap.join(words), keep_spaces=by_spaces).split(gap)
    return [PLACEHOLDER_OF[NUMBER] if NUMBER in word else word for word in masked]
