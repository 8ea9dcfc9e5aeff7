"""From evidence to a snapshot: cluster, select, and measure the result on the sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from ablstream.arrays import Int64s
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.learn.edits import Edits
from ablstream.learn.induce import induce_grammar
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import is_public
from ablstream.text.tokenizer import Tokenizer, join_words
from ablstream.trees.evidence import Evidence
from ablstream.trees.gathering import LONGEST_PHRASE
from ablstream.trees.priority_sampling import priorities

_MEASURED = 10_000  # sentences of the sample
_UNCOVERED = 200
_EXAMPLES = 20


def learn_snapshot(
    evidence: Evidence,
    previous: Snapshot | None,
    memory: dict[str, Any] | None,
    edits: Edits,
    tokenizer: Tokenizer,
    seed: int,
) -> tuple[Snapshot, dict[str, Any]]:
    """The next snapshot, and what the learner wants to be told next time."""
    grammar, memory = induce_grammar(evidence, memory, edits, seed)
    context = learn_brackets(evidence, previous.context if previous else None, edits.blocks)
    version = previous.version + 1 if previous else 1
    snapshot = Snapshot(version, tokenizer, int(evidence.counts[0]), grammar, context)

    sample = evidence.sample.take(np.arange(min(_MEASURED, len(evidence.sample))))
    accepted = snapshot.parser.segmenter.accepts(sample)
    left_out = priorities(evidence.sample.weights, evidence.sample_hashes)[_MEASURED:]
    traffic = np.maximum(sample.weights, left_out.max(initial=evidence.sample_threshold))

    def commonest(chosen: Int64s, count: int) -> list[tuple[str, int]]:
        found = sample.take(chosen[np.argsort(-sample.weights[chosen], kind="stable")])
        listed = []
        for words, weight in zip(found.without_unused_words(), found.weights.tolist(), strict=True):
            if not edits.blocked_among([" ".join(words)]):
                listed.append((join_words(words) if spaced else " ".join(words), weight))
            if len(listed) == count:
                break
        return listed

    spaced = tokenizer.name == "unicode"
    public = is_public(1, sample.weights) | _are_public_phrases(evidence, len(sample))
    shown = commonest(np.flatnonzero(public & accepted & (sample.lengths > 3)), _EXAMPLES)
    measured = replace(
        snapshot,
        coverage=round(float(traffic[accepted].sum() / max(traffic.sum(), 1)), 4),
        uncovered=commonest(np.flatnonzero(public & ~accepted), _UNCOVERED),
        examples=[found.to_brackets() for found in snapshot.parser.parse([t for t, _ in shown])],
    )
    vars(measured)["parser"] = snapshot.parser  # ready, so that no request waits for it
    return measured, memory


def _are_public_phrases(evidence: Evidence, count: int) -> np.ndarray:
    """For the first sentences of the sample: whether the whole sentence is a public phrase."""
    starts, lengths = evidence.sample.starts[: count + 1], evidence.sample.lengths[:count]
    spans = evidence.phrases.find_spans(evidence.sample.text[: starts[-1]], LONGEST_PHRASE)
    rows = spans[starts[:-1], lengths.clip(1, LONGEST_PHRASE) - 1]
    return (lengths <= LONGEST_PHRASE) & (rows != ABSENT) & evidence.public[rows]
