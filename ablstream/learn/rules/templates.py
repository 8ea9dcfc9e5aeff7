"""Templates: the rules as sequences of classes."""

import numpy as np

from ablstream.grammar.model import Grammar, Template
from ablstream.learn.rules.alignment import rank_within
from ablstream.learn.rules.anchors import LONGEST_UTTERANCE
from ablstream.learn.rules.corpus import Spans, hash_spans
from ablstream.learn.rules.matching import Matches
from ablstream.learn.rules.tokens import Tokens

_MOST_TEMPLATES = 3000


def derive_templates(
    tokens: Tokens, grammar: Grammar, segments: Spans, matches: Matches
) -> list[Template]:
    """The sequences of classes in which enough utterances say a rule, with their usual wording."""
    corpus, size = tokens.corpus, len(tokens.corpus.sample)
    offsets = np.searchsorted(segments.starts, corpus.sample.starts)
    chosen = np.flatnonzero((matches.best[:size] >= 0) & ~tokens.hidden[:size])
    found = corpus.common(
        hash_spans(segments.labels, offsets[chosen], np.diff(offsets)[chosen]), chosen
    )
    template_of = np.full(size, -1)
    template_of[chosen] = found.groups
    speakers = corpus.sentence_of[segments.starts]
    public = corpus.public_lengths[segments.starts] >= segments.lengths
    rows = np.flatnonzero((template_of[speakers] >= 0) & public)
    cells = template_of[speakers[rows]] * LONGEST_UTTERANCE + rows - offsets[speakers[rows]]
    hashes = hash_spans(corpus.sentences.text, segments.starts[rows], segments.lengths[rows])
    said = corpus.common(hashes + cells.view(np.uint64), speakers[rows])
    usual = said.rows[rank_within(cells[said.rows], -said.uses) == 0]
    starts, lengths, _ = segments.take(rows[usual])
    phrases = map(corpus.phrase, starts.tolist(), lengths.tolist())
    wording = dict(zip(cells[usual].tolist(), phrases, strict=True))
    templates = []
    for number in np.argsort(-found.uses, kind="stable")[:_MOST_TEMPLATES].tolist():
        sentence = chosen[found.rows[number]]
        labels = [
            f"x{n}" for n in segments.labels[offsets[sentence] : offsets[sentence + 1]].tolist()
        ]
        if all(label in grammar.classes for label in labels):
            usuals = (wording.get(number * LONGEST_UTTERANCE + n, "") for n in range(len(labels)))
            listed = tuple(
                (phrase,) if phrase in entry.members and not entry.slot else ()
                for phrase, entry in zip(usuals, map(grammar.values_of, labels), strict=True)
            )
            templates.append(Template(tuple(labels), int(found.uses[number]), listed))
    return templates
