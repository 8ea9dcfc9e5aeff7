import random

import numpy as np

from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, Ngrams
from ablstream.grammar.sequences.spelling import Speller
from ablstream.text.sentences import Sentences

LETTERS = "abé𐐨"


def slips_of(word):
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return {
        head + changed
        for head, tail in cuts
        for changed in (
            tail[1:],
            tail[1:2] + tail[:1] + tail[2:],
            *(letter + tail[skipped:] for letter in LETTERS for skipped in (0, 1)),
        )
    }


def test_a_word_becomes_a_known_one_exactly_when_it_is_one_slip_away():
    rng = random.Random(0)
    words = sorted({"".join(rng.choices(LETTERS, k=rng.randint(2, 7))) for _ in range(600)})
    known, typed = words[::6], [word for place, word in enumerate(words) if place % 6]
    size = len(known) + len(RESERVED)
    chances = np.array([0.1, 1e-9, *[0.9 / len(known)] * len(known)])
    speller = Speller(Ngrams.from_chances(RESERVED + known, NgramTable.of_words(size), chances))
    mended = speller.correct(Sentences.from_words([word] for word in typed), ())
    changed = 0
    for word, [meant] in zip(typed, mended, strict=True):
        near = [each for each in known if len(each) >= 4 and word in slips_of(each)]
        assert meant == max(near, key=len, default=word)
        changed += meant != word
    assert changed > 100
