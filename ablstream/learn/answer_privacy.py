"""The privacy rule for answers: each counts as one utterance, unless it is public on purpose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, grouped, ranges, tally
from ablstream.grammar.hashing import hash_sentences
from ablstream.learn.answers import Answer
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import CROWD, are_codes, clears_codes, voices_of, vouch
from ablstream.text.sentences import BOUNDARY, Sentences, numbering
from ablstream.text.spelling import fold
from ablstream.trees.gathering import LONGEST_PHRASE


@dataclass(frozen=True, eq=False)
class Pool:
    """The sample's sentences and then the answers, with what may be published of each."""

    sample: Utterances
    answers: tuple[Answer, ...]
    sentences: Sentences  # raw, and with voices. A public answer is a crowd
    public: Bools  # [sentence]: whether the whole of it may be published
    public_lengths: Int32s  # [position]: of the longest public phrase that starts there

    @classmethod
    def count(cls, answers: Sequence[Answer], utterances: Utterances) -> Self:
        sample, size = utterances.sentences, len(utterances)
        voices = voices_of(sample, np.arange(size))
        if not answers:
            sample = replace(sample, voices=voices)
            return cls(utterances, (), sample, utterances.public, utterances.public_lengths)
        typed = Sentences.from_words(answer.words for answer in answers)
        sentences = Sentences.concatenate([utterances.compact, typed])
        folds = numbering()
        folded = np.fromiter(map(folds.__getitem__, map(fold, sentences.words)), np.int32)
        # An answer that the stream holds, or that was given twice, is the same utterance.
        hashes = hash_sentences(sentences, folded)
        _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
        original = np.append(np.arange(size), firsts[which[size:]])
        voices = np.vstack([voices, np.zeros((len(answers), 2), np.int32)])
        if sample.voices is None:  # or else all of them may be one speaker's
            voices[size:, 0] = np.arange(size, len(sentences)) + 1
        voices = voices[original]

        known = np.array([fold(word) in utterances.public_folds for word in typed.words], np.int32)
        lengths = np.append(utterances.public_lengths, known[typed.text])
        text = Sentences(list(folds), folded[sentences.text], sentences.weights, voices=voices)
        _lengthen(lengths, text, original, size)

        public = np.append(utterances.public, np.zeros(len(answers), bool))[original]
        public[size:] |= (lengths[sentences.starts[:-1]] >= sentences.lengths)[size:]
        public[size:] |= np.array([answer.public for answer in answers])
        whole = size + np.flatnonzero(public[size:])
        places = ranges(sentences.starts[whole], sentences.lengths[whole])
        lengths[places] = sentences.starts[sentences.sentence_of[places] + 1] - 1 - places
        voices[whole] = CROWD
        return cls(utterances, tuple(answers), replace(sentences, voices=voices), public, lengths)

    @property
    def public_words(self) -> frozenset[str]:
        """Those of the answers that may be published."""
        first, sentences = len(self.sample.sentences.text), self.sentences
        found = np.bincount(sentences.text[first:][self.public_lengths[first:] > 0])
        return frozenset(map(sentences.words.__getitem__, np.flatnonzero(found).tolist()))


def _lengthen(lengths: Int32s, sentences: Sentences, original: Int64s, first_answer: int) -> None:
    """Grow the answers' phrases a word at a time while they are public, wherever they stand."""
    text, words, owners = sentences.text, sentences.words, sentences.sentence_of
    answered = tally(text[sentences.starts[first_answer] :], None, len(words)) > 0
    answered[BOUNDARY] = False
    is_code = np.zeros(len(words), bool)
    is_code[answered] = are_codes([words[word] for word in np.flatnonzero(answered).tolist()])
    places = np.flatnonzero(answered[text])
    groups, coded = np.zeros(len(places), np.int64), np.zeros(len(places), bool)
    for length in range(1, LONGEST_PHRASE + 1):
        last = text[places + length - 1]
        going = np.flatnonzero(answered[last])
        places, last = places[going], last[going]
        phrases, groups = grouped(groups[going] * len(words) + last)
        size, holders, coded = len(phrases), owners[places], coded[going] | is_code[last]
        pairs = np.unique(groups[coded] * len(sentences) + original[holders[coded]])
        uses = tally(pairs // len(sentences), None, size)
        public = vouch(sentences, holders, groups, size) & clears_codes(uses > 0, uses)
        public[groups[lengths[places] >= length]] = True  # the trees know more than the sample
        public &= tally(groups[holders >= first_answer], None, size) > 0
        kept = np.flatnonzero(public[groups])
        places, groups, coded = places[kept], groups[kept], coded[kept]
        lengths[places] = lengths[places].clip(length)
