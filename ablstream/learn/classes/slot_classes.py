"""Tell classes of values (cities, dates) from classes of wording ("show me", "list")."""

import numpy as np

from ablstream.arrays import Bools, Int32s, tally
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.classes.phrase_classes import Partition
from ablstream.learn.counts import entropy, information
from ablstream.learn.phrases.members import Members


def find_slots(members: Members, partition: Partition, counts: ClassCounts) -> Bools:
    """A slot is varied, and is not what utterances are headed by."""
    size, uses, classes = len(partition.ids), counts.uses.clip(1), partition.of_chunk
    totals = tally(partition.of_member, members.utterances, size).clip(1e-9)
    shares = members.utterances / totals[partition.of_member]
    among_members = tally(partition.of_member, information(shares), size)
    new = counts.rare_uses / uses  # each of these uses is a value of its own
    variety = np.exp((1 - new) * among_members + information(1 - new) + new * np.log(uses))
    first, last = np.roll(classes == EDGE, 1), np.roll(classes == EDGE, -1)
    head, tail = (tally(classes[end], None, size) / uses for end in (first, last))
    opening = head > 0.5
    # Languages put their verbs first or last; that end is the one with less to choose from.
    verbs_last = _entropy(members.of_chunk[first]) > _entropy(members.of_chunk[last])
    if verbs_last:
        head, tail = tail, head
    # A few ways of saying one thing have a favourite, and need something to follow them.
    even = variety > tuning.EVENNESS * tally(partition.of_member, None, size)
    likely = (even | (tail > 0)) & ~opening & (head <= 0.5)
    few = np.where(likely, tuning.SLOT_PERPLEXITY, tuning.WORDING_PERPLEXITY)
    if verbs_last:  # or it has few values and many wordings, so either end may hold a short list
        short_list = even & (uses > tuning.PROMINENT * last.sum())
        few[short_list] = tuning.SLOT_PERPLEXITY + opening[short_list]
    return (variety > few) & ~np.isclose(variety, few)


def _entropy(members: Int32s) -> float:
    """Each phrase that is no member is different."""
    return entropy(
        np.append(np.bincount(members[members >= 0]), np.ones(len(members[members < 0])))
    )
