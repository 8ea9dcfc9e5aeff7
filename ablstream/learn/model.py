"""Learn from evidence: the slow stage, which needs no person. `composer` is the quick one."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ablstream.arrays import Int32s
from ablstream.brackets.context import ContextModel
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.model import Grammar
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.learn.edits import Edits
from ablstream.learn.hashed_blocks import returned_blocks
from ablstream.learn.induce import induce_grammar
from ablstream.learn.intents.assignments import Assignments
from ablstream.learn.intents.encoder import Encoder, Encodings
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.titles import Phrases
from ablstream.learn.memo import Memo, Reading
from ablstream.learn.sequences.model import Scored, learn_sequences
from ablstream.learn.sequences.ngram_counts import count_ngrams
from ablstream.learn.slots.lexicon import Lexicon
from ablstream.learn.utterances import Utterances
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence import Evidence


class Previous(NamedTuple):
    """What one learning leaves for the next. Each field is stored under its name."""

    memory: dict[str, Any] | None = None  # the classes' warm start
    assignments: dict[str, Any] | None = None  # the intents'
    lexicon: dict[str, Any] | None = None  # the tagger's. Answers change it too: see `Composer`
    encodings: dict[str, Any] | None = None  # likewise


@dataclass(frozen=True, eq=False)
class Model:
    """It holds raw utterances, so it never leaves the process.

    Some layers may still be under way on another thread, while rules are being composed.
    """

    tokenizer: Tokenizer
    spellings: Tokenizer  # which writes words as the stream most often does
    sentences: int
    utterances: Utterances
    grammar: Grammar  # before edits, and without intents
    segmenter: Segmenter
    brackets: Future[ContextModel]
    discovery: Discovery
    phrases: Future[Phrases]
    encodings: Encodings
    intent_ids: IntentIds
    sequences: Future[Scored]
    returned_blocks: list[str]  # forgotten ones that the stream holds again
    left: Previous
    memo: Memo
    stream: Reading


@dataclass(frozen=True)
class Learner:
    tokenizer: Tokenizer
    intent_ids: IntentIds
    encoder: Encoder | None = None
    seed: int = 0

    def learn(
        self,
        evidence: Evidence,
        previous: Previous,
        brackets: ContextModel | None,
        edits: Edits,
        last: Memo | None = None,
        era: int | None = None,
    ) -> Model:
        """`brackets` is the last snapshot's. The same arguments give the same model.

        It takes over what it can from the `last` model's memo, if that is of the same `era`, within
        which no text is removed, and if each word that was public still is, and is spelled alike.
        """
        public = evidence.words[: int(evidence.public[: len(evidence.words)].sum())]
        spellings, seed = self.tokenizer.knowing(public), self.seed
        edits = edits.respelled(spellings.respell)
        returned = returned_blocks(edits, evidence)
        memo = (last or Memo()).successor(frozenset([era, tuple(returned), *public]))
        stream = Reading(np.sort(evidence.sample_hashes), int(evidence.counts[0]))
        helper, labels = ThreadPoolExecutor(1, "learning"), Future[Int32s]()
        try:
            helper.submit(lambda: evidence.draw)
            measure = partial(learn_brackets, evidence, brackets)
            bracketing = helper.submit(memo.get, "brackets", None, measure, stream)
            listed = cache(partial(Phrases, evidence, self.tokenizer))
            counted = cache(partial(count_ngrams, evidence))

            def induce() -> tuple[Grammar, Segmenter, dict[str, Any]]:
                helper.submit(listed)  # a core is free now, but not while the sample is read
                helper.submit(counted)  # new classes will need new sequences
                grammar, memory = induce_grammar(evidence, previous.memory, edits)
                return grammar, Segmenter(grammar), memory

            relied_on = edits.kept_classes, edits.last_id
            grammar, segmenter, memory = memo.get("classes", relied_on, induce, stream)
            utterances = Utterances.read(evidence, segmenter)
            phrases = helper.submit(listed)
            slots = [int(label[1:]) for label, entry in grammar.classes.items() if entry.slot]
            valued = utterances.within(slots)

            def score() -> Scored:
                """What has just become public must not be taken for a slip, or for foreign."""
                fit = partial(learn_sequences, counted, utterances, grammar, labels.result, seed)
                known = segmenter, len(public), np.count_nonzero(utterances.public)
                model = memo.get("sequences", known, fit, stream)
                return Scored(model, model.score(utterances.anonymous))

            sequences = helper.submit(score)
            encodings = Encodings(self.encoder, previous.encodings)
            encoded = encodings.of(utterances.sentences)
            if encoded is not None and not encoded.any(axis=1).all():
                encoded = None  # text was added without the encoder
            before = Assignments.from_dict(previous.assignments)
            discovery = Discovery(utterances, valued, encoded, before, self.intent_ids, seed)
            labels.set_result(discovery.clusters.labels)
            found = segmenter, sorted(discovery.clusters.ids.tolist())
            discovery.adopt(memo.get("classifier", found, discovery.fit, stream))
        finally:
            labels.cancel()  # after a failure, so that the helper does not wait for ever
            helper.shutdown(wait=False)
        return Model(
            self.tokenizer,
            spellings,
            int(evidence.counts[0]),
            utterances,
            grammar,
            segmenter,
            bracketing,
            discovery,
            phrases,
            encodings,
            self.intent_ids,
            sequences,
            returned,
            Previous(memory, discovery.assignments.to_dict(), _kept_lexicon(previous, edits)),
            memo,
            stream,
        )


def _kept_lexicon(previous: Previous, edits: Edits) -> dict[str, Any] | None:
    if previous.lexicon and edits.erased:
        return Lexicon.from_dict(previous.lexicon).without(edits.erased).to_dict()
    return previous.lexicon
