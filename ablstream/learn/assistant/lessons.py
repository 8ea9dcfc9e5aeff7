"""What the names are learned from: answers, and the typical utterances of named intents."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, ranges
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.assistant import tuning
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.regression import Rows
from ablstream.text.privacy import PUBLIC_UTTERANCES, is_code
from ablstream.text.sentences import HIDDEN, Sentences
from ablstream.text.word_shapes import pattern_of


@dataclass(frozen=True, eq=False)
class Lessons:
    """The answers come first, oldest first."""

    names: list[str]  # sorted
    labels: Int32s  # [lesson]: an index into `names`
    weights: Float32s
    typed: Sentences
    shown: Sentences  # the same, with HIDDEN for each word that may have no weights
    codes: frozenset[str]  # those among them that are public
    answers: int

    @classmethod
    def gather(
        cls, pool: Pool, examples: Mapping[str, Sequence[tuple[str, ...]]], first: int = 0
    ) -> Self:
        """Of the answers from the `first` on. `examples` are by name, and give way to answers."""
        answers, public = pool.answers, pool.public_words.union(pool.sample.anonymous.words)
        named = [answer for answer in answers[first:] if answer.intent]
        answered = {answer.words for answer in named}
        typical = [(n, w) for n, found in examples.items() for w in found if w not in answered]
        said = [str(answer.intent) for answer in named] + [name for name, _ in typical]
        number = {name: index for index, name in enumerate(sorted(set(said)))}

        # Nobody has read an example, or marked its values. It keeps only the words that recur.
        counts = Counter(word for _, words in typical for word in set(words))
        common = {w for w, count in counts.items() if count >= PUBLIC_UTTERANCES or w in public}
        valued = {w for a in answers for i, j, _ in a.slots or () for w in a.words[i:j]} - public
        typed = Sentences.from_words([*(a.words for a in named), *(w for _, w in typical)])
        hidden = valued.union(counts.keys() - common - set(chain.from_iterable(answered)))
        spelled = [
            HIDDEN if w in hidden else w if w in public else _without_code(w) for w in typed.words
        ]
        labels = np.fromiter(map(number.__getitem__, said), np.int32)
        shown = replace(typed, words=[*spelled, HIDDEN])
        if OUT_OF_SCOPE in number:
            shown = _contrasted(shown, labels, number[OUT_OF_SCOPE])
        return cls(
            list(number),
            labels,
            np.repeat(np.array([1, tuning.EXAMPLE_WEIGHT], np.float32), [len(named), len(typical)]),
            typed,
            shown,
            frozenset(filter(is_code, public.intersection(typed.words))),
            len(named),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, chosen: Int64s) -> Self:
        """Those lessons, given in order, and only their names."""
        used, labels = np.unique(self.labels[chosen], return_inverse=True)
        names, answers = [self.names[n] for n in used], int((chosen < self.answers).sum())
        columns = self.weights[chosen], self.typed.take(chosen), self.shown.take(chosen)
        return type(self)(names, labels.astype(np.int32), *columns, self.codes, answers)


def _contrasted(sentences: Sentences, labels: Int32s, refused: int) -> Sentences:
    """Hide what each refused sentence has of the usual wording of the name most like it.

    "Do not order a pizza" is then no reason to refuse an order. The last word is HIDDEN.
    """
    text, size = sentences.text, labels.max() + 1
    is_word = np.array([word not in ("", HIDDEN) for word in sentences.words])
    held = Rows(text, sentences.starts, is_word.astype(np.float32)).held()
    counts, totals = (indicator(labels, size).T @ held).tocsr(), np.bincount(labels)
    usual = counts >= 1
    usual.data &= counts.data >= tuning.USUAL * totals[counts.tocoo().row]
    usual.data &= counts.tocoo().row != refused
    rarity = np.log(1 + size / usual.sum(axis=0).clip(1))
    own = np.flatnonzero(labels == refused)
    rivals = (held[own].multiply(rarity) @ usual.T).argmax(axis=1)
    places = ranges(sentences.starts[own], sentences.lengths[own])
    shared, text = usual[rivals.repeat(sentences.lengths[own]), text[places]], text.copy()
    text[places[shared]] = len(sentences.words) - 1
    return replace(sentences, text=text)


def _without_code(word: str) -> str:
    """Another code of the same shape."""
    return pattern_of(word, "a") if is_code(word) else word
