"""Bring people's edits of the classes into the sequence model."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ablstream.arrays import Bools, ranges
from ablstream.grammar.model import Grammar
from ablstream.grammar.sequences.acceptance import Topics
from ablstream.grammar.sequences.model import SequenceModel
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN, Ngrams
from ablstream.grammar.understanding import THRESHOLD
from ablstream.learn.edits import Edits
from ablstream.learn.model import Model
from ablstream.text.privacy import PUBLIC_UTTERANCES


def edit_sequences(model: Model, edited: Grammar, edits: Edits) -> tuple[SequenceModel, Bools]:
    """Also which utterances of the sample it accepts. With no edit, the model is the same one."""
    (learned, scores), sample = model.sequences.result(), model.utterances.anonymous
    pinned = _models(learned.ngrams, model.grammar, edited) if len(sample) else {}
    sequences = (_with_phrases(learned, pinned) if pinned else learned).without(edits.blocks)
    accepted = scores >= THRESHOLD
    if edited_words := set(" ".join([*edits.pins, *edits.blocks]).split()):
        marked = np.array([word in edited_words for word in sample.words])
        affected = np.flatnonzero(sample.holding(marked))
        accepted[affected] = sequences.score(sample.take(affected)) >= THRESHOLD
    return sequences, accepted


def _models(ngrams: Ngrams, learned: Grammar, edited: Grammar) -> dict[str, str]:
    """For each phrase that an edit added to a class, the commonest known member, if any."""
    models: dict[str, str] = {}
    for label, entry in edited.classes.items():
        before = learned.classes[label].members if label in learned.classes else {}
        if entry.members is not before and entry.members.keys() - before:
            known = (p for p in entry.members if p in before or not before)
            commonest = next((p for p in known if _knows(ngrams, p)), "")
            added = (p for p in entry.members if p not in before and p != commonest)
            models |= dict.fromkeys(added, commonest)
    return models


def _knows(ngrams: Ngrams, phrase: str) -> bool:
    return all(word in ngrams.numbers for word in phrase.split(" "))


def _with_phrases(model: SequenceModel, models: dict[str, str]) -> SequenceModel:
    """Let each phrase stand where its model does, or with none, where unknown words do."""
    phrases = [phrase.split(" ") for phrase in models]
    likes = [like.split(" ") if like else [RESERVED[UNKNOWN]] for like in models.values()]
    new = {w: like[0] for p, like in zip(phrases, likes, strict=True) for w in p}
    new = {word: like for word, like in sorted(new.items()) if word not in model.ngrams.numbers}
    ngrams = _standing_in(model.ngrams, list(new), phrases, likes)

    copied = ngrams.number(list(new.values()))
    rarity, sizes, intents, weights = model.topics
    entries = ranges((sizes.cumsum() - sizes)[copied], sizes[copied])
    rarest = np.full(len(new), rarity.max())
    added = (rarest, sizes[copied], intents[entries], weights[entries])
    topics = Topics(*(np.concatenate(pair) for pair in zip(model.topics, added, strict=True)))
    return replace(model, ngrams=ngrams, topics=topics)


def _standing_in(
    ngrams: Ngrams, new: list[str], phrases: list[list[str]], likes: list[list[str]]
) -> Ngrams:
    least = ngrams.chances[: len(ngrams.words)].min()
    ngrams = ngrams.with_words(new, np.full(len(new), least))
    firsts, lasts = (ngrams.number([words[end] for words in phrases]) for end in (0, -1))
    openers, closers = (ngrams.number([words[end] for words in likes]) for end in (0, -1))
    # A pin counts as just public. That is most of a new word's uses, and few of a common one's.
    share = PUBLIC_UTTERANCES * least / ngrams.chances[: len(ngrams.words)]
    entering = ngrams.bigrams_like(firsts, openers, share[openers].clip(max=1), leaving=False)
    leaving = ngrams.bigrams_like(lasts, closers, share[lasts], leaving=True)
    inner = np.array([pair for words in phrases for pair in pairwise(ngrams.number(words))], int)
    left, right = inner.reshape(-1, 2).T
    return ngrams.with_bigrams(
        np.concatenate([entering[0], leaving[0], left]),
        np.concatenate([entering[1], leaving[1], right]),
        np.concatenate([entering[2], leaving[2], share[left]]),
    )
