"""How much of the sample is familiar to a snapshot, and examples that may be published."""

from dataclasses import replace

import numpy as np

from ablstream.arrays import Bools, Int32s, tally
from ablstream.grammar.parse import Parser
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import holding
from ablstream.learn.utterances import Utterances
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import join_words

_UNCOVERED = 200
_BRACKETED = 20
_EXAMPLES_AN_INTENT = 5


def with_coverage(
    snapshot: Snapshot,
    parser: Parser,
    utterances: Utterances,
    intent_of: Int32s,
    counted_in: Int32s,
    familiar: Bools,
    blocks: tuple[str, ...],
) -> Snapshot:
    sentences, traffic = utterances.anonymous, utterances.traffic
    ranked = np.flatnonzero(utterances.public)
    if blocks:
        spelled = list(map(" ".join, sentences.take(ranked)))
        blocked = holding(spelled, blocks)
        ranked = ranked[np.array([text not in blocked for text in spelled], bool)]
    ranked = ranked[np.argsort(-sentences.weights[ranked], kind="stable")]
    join = join_words if snapshot.tokenizer.name == "unicode" else " ".join

    def texts(chosen: np.ndarray) -> list[str]:
        return list(map(join, sentences.take(chosen)))

    size = len(snapshot.grammar.intents)
    missed = tally(counted_in + 1, traffic * ~familiar, size + 1)[1:].round().astype(int).tolist()
    examples: list[list[int]] = [[] for _ in range(size + 1)]
    for sentence, intent in zip(ranked.tolist(), intent_of[ranked].tolist(), strict=True):
        if len(examples[intent]) < _EXAMPLES_AN_INTENT:
            examples[intent].append(sentence)
    written = iter(texts(np.array([s for own in examples[:size] for s in own], np.int64)))
    intents = {
        label: replace(intent, examples=tuple(next(written) for _ in own), missed=count)
        for (label, intent), own, count in zip(
            snapshot.grammar.intents.items(), examples, missed, strict=False
        )
    }
    uncovered = ranked[~familiar[ranked]][:_UNCOVERED]
    long = ranked[(familiar & (sentences.lengths > 3))[ranked]][:_BRACKETED]
    bracketed = parser.write_brackets(Batch(texts(long)))
    return replace(
        snapshot,
        grammar=replace(snapshot.grammar, intents=intents),
        coverage=round(float(traffic[familiar].sum() / max(traffic.sum(), 1)), 4),
        uncovered=list(zip(texts(uncovered), sentences.weights[uncovered].tolist(), strict=True)),
        examples=bracketed.lines.decode().split("\n")[:-1],
    )
