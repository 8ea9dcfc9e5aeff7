"""Finish the upgrade of a state whose names rode on clusters. It needs the trees and a snapshot."""

from collections.abc import Callable
from dataclasses import replace

from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.assistant.examples import typical_of
from ablstream.learn.edits import Edits
from ablstream.store.store import Store
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence


def keep_names(store: Store, snapshot: Snapshot | None, gather: Callable[[], Evidence]) -> None:
    """Give each named intent its typical utterances, and each taught name its commonest id.

    In one transaction, and before any new text can change what an id stands for.
    """
    edits, ids = Edits.from_dict(store.get("edits", {})), store.get("intent_ids")
    intents = snapshot.grammar.intents if snapshot else {}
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
