"""Try a snapshot on the sample: how much it accepts, and examples of both outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ablstream.arrays import Bools, Int32s, tally
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.utterances import Utterances
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import holds, join_words

_MEASURED = 10_000  # sentences of the sample
_UNCOVERED = 200
_BRACKETED = 20
_EXAMPLES_AN_INTENT = 5


def measure(
    snapshot: Snapshot, utterances: Utterances, intent_of: Int32s, blocks: tuple[str, ...]
) -> Snapshot:
    """The snapshot with its coverage, and with examples that are public and not blocked."""
    sentences, public, traffic = utterances.sentences, utterances.public, utterances.traffic
    measured = np.arange(len(utterances)) < _MEASURED
    tried = np.flatnonzero(measured | public)
    accepted = np.zeros(len(utterances), bool)
    accepted[tried] = snapshot.parser.understand(
        sentences.take(tried).without_unused_words()
    ).accepted
    join = join_words if snapshot.tokenizer.name == "unicode" else " ".join

    def commonest(chosen: Bools) -> Iterator[tuple[str, int]]:
        places = np.flatnonzero(chosen)
        for place in places[np.argsort(-sentences.weights[places], kind="stable")].tolist():
            text = sentences.text[sentences.starts[place] : sentences.starts[place + 1] - 1]
            words = [sentences.words[word] for word in text.tolist()]
            if not any(holds(" ".join(words), block) for block in blocks):
                yield join(words), int(sentences.weights[place])

    size = len(snapshot.grammar.intents) + 1
    all_uses, missed = (
        tally(intent_of + 1, traffic * part, size) for part in (measured, measured & ~accepted)
    )
    shares = (missed / all_uses.clip(1)).tolist()
    intents = {}
    for number, (label, intent) in enumerate(snapshot.grammar.intents.items()):
        examples = islice(commonest(public & (intent_of == number)), _EXAMPLES_AN_INTENT)
        missing = round(intent.uses * shares[number + 1])
        intents[label] = replace(
            intent, examples=tuple(text for text, _ in examples), missed=missing
        )
    shown = islice(commonest(public & accepted & (sentences.lengths > 3)), _BRACKETED)
    bracketed = snapshot.parser.write_brackets(Batch([text for text, _ in shown]))
    result = replace(
        snapshot,
        grammar=replace(snapshot.grammar, intents=intents),
        coverage=round(float(1 - missed.sum() / all_uses.sum()), 4) if len(utterances) else 0.0,
        uncovered=list(islice(commonest(public & ~accepted), _UNCOVERED)),
        examples=bracketed.lines.decode().split("\n")[:-1],
    )
    vars(result)["parser"] = snapshot.parser  # ready, so that no request waits for it
    return result
