"""Bring an earlier state up to date: first its sentences, and once the trees hold those, its names.

Each step is one transaction, so a crash loses nothing and the next start goes on from there.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ablstream.engine.snapshot_history import SnapshotHistory
from ablstream.learn.assistant.examples import typical_of
from ablstream.learn.edits import Edits
from ablstream.store.counters import Counters
from ablstream.store.database import FORMAT
from ablstream.store.store import Store
from ablstream.text.masking import NUMBER, PLACEHOLDER_OF, hide_numbers
from ablstream.text.packing import pack_sentences, unpack_sentences
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence

_DIGIT = re.compile(r"\d")


def upgrade_store(store: Store) -> None:
    if store.format == FORMAT:
        return
    tokenizer = store.get("tokenizer") or {"mask": False}
    first, last = store.batch_range()
    with store.transaction():
        for number in range(first + 1, last + 1) if tokenizer["mask"] and store.format == 1 else ():
            with store.decoding():
                sentences = unpack_sentences(store.batch(number))
            if masked := _mask(sentences, tokenizer["name"] == "whitespace"):
                store.erasures.add({})
                store.append_batch(pack_sentences(masked), number)
        if assignments := store.get("assignments"):  # all its utterances are equally old
            store.put("assignments", assignments | {"births": bytes(len(assignments["ids"]))})
        store.put("upgrading", True)
        store.count(Counters(changes=1))  # the next snapshot has more in it
        store.query(f"PRAGMA user_version = {FORMAT}")


def upgrade_names(store: Store, snapshots: SnapshotHistory, gather: Callable[[], Evidence]) -> None:
    """Give each named intent its typical utterances, and each taught name its commonest id.

    Names used to ride on clusters, so this must come before new text changes what an id means.
    """
    if not store.get("upgrading"):
        return
    snapshot = snapshots.newest()
    edits, ids = Edits.from_dict(store.get("edits", {})), store.get("intent_ids")
    # Without a classifier, they only stand for the templates of format 1.
    intents = snapshot.grammar.intents if snapshot and snapshot.classifier else {}
    if snapshot and (named := [label for label in intents if label in edits.names]):
        # Its text may have been forgotten, and then its public examples are all there is.
        shown = (e.phrase.split(" ") for label in named for e in intents[label].annotated)
        sample = Sentences.concatenate([gather().draw.sentences, Sentences.from_words(shown)])
        typical = {label: sample.take(typical_of(label, snapshot, sample)) for label in named}
        examples = {label: [*dict.fromkeys(map(" ".join, own))] for label, own in typical.items()}
        edits = replace(edits, examples=examples)
    for label, intent in intents.items():
        if intent.name and intent.name not in edits.names.values():
            ids["of_name"].setdefault(intent.name, int(label[1:]))
    with store.transaction():
        store.put("edits", edits.to_dict())
        store.put("intent_ids", ids)
        store.put("upgrading", False)
        store.put("outdated", snapshot is not None)  # it may spell out answers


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
