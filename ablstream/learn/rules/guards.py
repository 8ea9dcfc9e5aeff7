"""Guards: the parts of a rule that must be said for its open slots to take any words."""

import numpy as np

from ablstream.arrays import Bools, Float64s, ranges, tally
from ablstream.learn.rules.alignment import PLACES
from ablstream.learn.rules.anchors import Phrases
from ablstream.learn.rules.corpus import Spans
from ablstream.learn.rules.tokens import Tokens

_GUARDS = 2.0  # listed words and values that must be said beside any words
_PLAIN = 3.0  # a word of less rarity than this, such as "the", counts as only a part of one


def choose_guards(
    tokens: Tokens, phrases: Phrases, choices: Spans, uses: Float64s, optional: Bools
) -> Bools:
    """[rule, place]: the most used parts that list enough between them, if a slot is open.

    `choices` are labelled by their cells in `uses`.
    """
    starts, lengths, cells = choices
    places, owners = ranges(starts, lengths), np.repeat(np.arange(len(starts)), lengths)
    listed = np.full(uses.size, _GUARDS)
    np.minimum.at(listed, cells, tally(owners, _worth(tokens, phrases)[places], len(starts)))
    listed = listed.reshape(uses.shape) * (uses > 0)
    order = np.lexsort((-uses, optional))
    ahead = np.cumsum(np.take_along_axis(listed, order, axis=1), axis=1)
    ahead = np.take_along_axis(ahead, np.argsort(order, axis=1), axis=1) - listed
    opens = tally(cells[owners] // PLACES, tokens.is_open[tokens.text[places]], len(uses))
    able = (listed.sum(axis=1) >= _GUARDS) & (opens > 0)
    return (ahead < _GUARDS) & (listed > 0) & able[:, None]


def _worth(tokens: Tokens, phrases: Phrases) -> Float64s:
    """[position]: how far its token guards a wildcard. Little, if other intents use it often.

    It is squared, so that a run of such words, as in "what is the", is not enough.
    """
    topics, text, own = tokens.corpus.topics, tokens.text, phrases.spans[:, 0]
    own = np.append(np.bincount(own[own >= 0]), 0)[own]
    elsewhere = np.bincount(text)[text[:-1]] - own[:-1]
    others = len(topics) - np.bincount(topics + 1)[topics[tokens.sentence_of] + 1]
    worth = (np.log1p((others + np.exp(_PLAIN)) / (elsewhere + 1)) / _PLAIN).clip(max=1) ** 2
    return np.where(text < tokens.words, np.append(worth, 0), ~tokens.is_open[text])
