"""Openings and closings: what people say before and after a request, whatever it asks."""

import numpy as np

from ablstream.arrays import are_among, tally
from ablstream.learn.rules import tuning
from ablstream.learn.rules.corpus import RARE
from ablstream.learn.rules.tokens import Tokens
from ablstream.text.sentence_hash import hash_spans


def find_fillers(tokens: Tokens, closing: bool) -> dict[str, int]:
    """The phrases without which an utterance is another of its intent, in several intents."""
    corpus, text, sizes = tokens.corpus, tokens.text, np.diff(tokens.starts) - 1
    wholes = np.sort(hash_spans(text, tokens.starts[:-1], sizes) + corpus.intents)
    sentences, found = np.flatnonzero(corpus.intents >= 0), list[tuple[int, str]]()
    for length in range(1, tuning.LONGEST_CHOICE + 1):
        sentences = sentences[sizes[sentences] > length]
        rests = sizes[sentences] - length
        inner = text[tokens.starts[sentences] + (rests if closing else length - 1)]
        is_word = (inner > RARE) & (inner < len(corpus.numbers))
        sentences, rests = sentences[is_word], rests[is_word]
        firsts, intents = tokens.starts[sentences], corpus.intents[sentences]
        without = hash_spans(text, firsts + length * (not closing), rests) + intents
        spare = are_among(without, wholes)
        starts, lengths = (firsts + rests * closing)[spare], np.full(spare.sum(), length)
        said = corpus.common(hash_spans(text, starts, lengths), sentences[spare])
        groups = np.unique(said.groups << 32 | intents[spare]) >> 32
        shared = tally(groups + 1, None, len(said.keys) + 1)[1:] >= tuning.FILLER_INTENTS
        phrases = tokens.choices(starts[said.rows[shared]], lengths[said.rows[shared]])
        found += zip((-said.uses[shared]).tolist(), phrases, strict=True)
    found.sort()
    return {phrase: -uses for uses, phrase in found if uses <= tuning.FAINT * found[0][0]}
