"""The phrases that an intent's utterances share, and those that its rules start from."""

from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, ranges, tally
from ablstream.learn.rules.corpus import RARE, Corpus
from ablstream.learn.rules.tokens import Tokens

LONGEST_UTTERANCE = 62  # words; the matcher keeps a bit for each position
LONGEST_CHOICE = 5  # tokens
_MOST_RULES = 12  # of an intent
FAINT = 0.01  # a choice or a rule for a smaller share of the utterances is not worth reading
_SLOT_RARITY = 1.5  # a slot says about as much as a word that is in a quarter of all utterances


class Phrases(NamedTuple):
    """The runs of tokens that enough utterances of one intent share."""

    spans: Int32s  # [position, length - 1]: a phrase, or -1
    starts: Int64s  # [phrase]: a position where it stands
    lengths: Int64s
    uses: Int64s

    @classmethod
    def find(
        cls, corpus: Corpus, text: Records, sentence_of: Int64s, longest: int = LONGEST_CHOICE
    ) -> Self:
        """Numbered by length, then intent, then spelling."""
        spans = np.full((len(text), longest), -1, np.int32)
        topics, lengths = corpus.topics, corpus.sentences.lengths[sentence_of]
        places = np.flatnonzero((topics[sentence_of] >= 0) & (lengths <= LONGEST_UTTERANCE))
        prefixes, levels, count = topics[sentence_of[places]], [], 0
        for length in range(1, longest + 1):
            going = text[places + length - 1] > RARE
            if length > 1:
                going &= spans[places + 1, length - 2] >= 0
            places, prefixes = places[going], prefixes[going]
            keys = (prefixes << 32) + text[places + length - 1]
            found = corpus.common(keys, sentence_of[places])
            levels.append((places[found.rows], np.full(len(found.rows), length), found.uses))
            places, prefixes = places[found.groups >= 0], found.groups[found.groups >= 0] + count
            spans[places, length - 1] = prefixes
            count += len(found.rows)
            if not len(places):
                break
        return cls(spans, *map(np.concatenate, zip(*levels, strict=True)))

    def longest(self) -> Int64s:
        """The phrases that are not part of a longer one."""
        inner = np.zeros(len(self.starts), bool)
        longer = self.lengths > 1
        for shift in (0, 1):
            inner[self.spans[self.starts[longer] + shift, self.lengths[longer] - 2]] = True
        return np.flatnonzero(~inner)


def choose_anchors(tokens: Tokens, phrases: Phrases) -> tuple[Int64s, Int64s, Int64s]:
    """Greedily, the most telling phrase of the utterances that have no anchor yet.

    Gives each rule's anchor, and the pairs of a rule and a sentence that holds its anchor.
    """
    size, topics = len(phrases.starts), tokens.corpus.topics
    rarity = np.full(len(tokens.items), _SLOT_RARITY)
    rarity[: tokens.words] = tokens.corpus.rarity
    said = tokens.text[ranges(phrases.starts, phrases.lengths)]
    weights = tally(np.repeat(np.arange(size), phrases.lengths), rarity[said], size).round(6)
    topic_of = topics[tokens.sentence_of[phrases.starts]]
    floors = FAINT * np.bincount(topics + 1)[topic_of + 1]
    places, lengths = np.nonzero(phrases.spans >= 0)
    held, holders = phrases.spans[places, lengths], tokens.sentence_of[places]
    waiting, by = held, holders
    anchors = [np.zeros(0, np.int64)]
    for _ in range(_MOST_RULES):
        counts = tally(waiting, None, size)
        able = np.flatnonzero(counts > np.maximum(floors, len(anchors) > 1))
        scores = counts[able] * weights[able]
        top = np.zeros(len(topics) and topics.max() + 1)
        np.maximum.at(top, topic_of[able], scores)
        able = able[scores == top[topic_of[able]]]
        anchors.append(able[np.unique(topic_of[able], return_index=True)[1]])
        covered = np.zeros(len(topics), bool)
        covered[by[np.isin(waiting, anchors[-1], kind="table")]] = True
        waiting, by = waiting[~covered[by]], by[~covered[by]]
    chosen = np.concatenate(anchors)
    # An utterance counts for its first rule, so a broad one comes before those that it includes.
    chosen = chosen[np.lexsort((-tally(held, None, size)[chosen], topic_of[chosen]))]
    rule_of = np.full(size, -1)
    rule_of[chosen] = np.arange(len(chosen))
    pairs = np.unique((rule_of[held] * len(topics) + holders)[rule_of[held] >= 0])
    return chosen, *np.divmod(pairs, max(len(topics), 1))
