"""The phrases that an intent's utterances share, and those that its rules start from."""

from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s, grouped, tally
from ablstream.learn.rules import tuning
from ablstream.learn.rules.corpus import RARE
from ablstream.learn.rules.tokens import Tokens


class Phrases(NamedTuple):
    """The runs of tokens that enough utterances of one intent share."""

    spans: Int32s  # [position, length - 1]: a phrase, or -1
    starts: Int64s  # [phrase]: a position where it stands
    lengths: Int64s

    @classmethod
    def find(cls, tokens: Tokens) -> Self:
        """Numbered by length, then intent, then spelling."""
        text, intents = tokens.text, tokens.corpus.intents[tokens.sentence_of]
        spans = np.full((len(text), tuning.LONGEST_CHOICE), -1, np.int32)
        places, levels = np.flatnonzero(intents >= 0), list[Int64s]()
        prefixes = intents[places]
        for last in range(tuning.LONGEST_CHOICE):
            going = spans[places + 1, last - 1] >= 0 if last else text[places] > RARE
            places, prefixes = places[going], prefixes[going]
            keys = prefixes * len(tokens.is_open) + text[places + last]
            found = tokens.corpus.common(keys, tokens.sentence_of[places])
            prefixes = found.groups[found.groups >= 0] + sum(map(len, levels))
            levels.append(places[found.rows])
            places = places[found.groups >= 0]
            spans[places, last] = prefixes
        lengths = np.repeat(1 + np.arange(len(levels)), list(map(len, levels)))
        return cls(spans, np.concatenate(levels), lengths)


def choose_anchors(tokens: Tokens, phrases: Phrases) -> tuple[Int64s, Int64s, Int64s]:
    """Greedily, the most telling phrase of the utterances that have no anchor yet.

    Gives each rule's anchor, and the pairs of a rule and a sentence that holds its anchor.
    """
    size, intents = len(phrases.starts), tokens.corpus.intents
    weights = tokens.rarity(phrases.starts, phrases.lengths)
    intent_of = intents[tokens.sentence_of[phrases.starts]]
    floors = tuning.FAINT * np.bincount(intents + 1)[intent_of + 1]
    cells = np.flatnonzero(phrases.spans >= 0)
    held, holders = phrases.spans.ravel()[cells], tokens.sentence_of[cells // tuning.LONGEST_CHOICE]
    waiting, by = held, holders
    anchors = [np.zeros(0, np.int64)]
    for _ in range(tuning.MOST_RULES):
        counts = tally(waiting, None, size)
        able = np.flatnonzero(counts > np.maximum(floors, len(anchors) > 1))
        able = able[np.argsort(-counts[able] * weights[able], kind="stable")]
        anchors.append(able[np.unique(intent_of[able], return_index=True)[1]])
        covered = np.zeros(len(intents), bool)
        covered[by[np.isin(waiting, anchors[-1], kind="table")]] = True
        waiting, by = waiting[~covered[by]], by[~covered[by]]
    chosen = np.concatenate(anchors)
    # An utterance counts for its first rule, so a broad one comes before those that it includes.
    chosen = chosen[np.lexsort((-tally(held, None, size)[chosen], intent_of[chosen]))]
    rule_of = np.full(size, -1)
    rule_of[chosen] = np.arange(len(chosen))
    pairs = grouped((rule_of[held] * len(intents) + holders)[rule_of[held] >= 0])[0]
    return chosen, *np.divmod(pairs, max(len(intents), 1))
