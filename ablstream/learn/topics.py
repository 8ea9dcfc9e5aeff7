"""A snapshot's topics, with ids that continue the last one's, and all titles and keywords."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Float64s, tally
from ablstream.grammar.intents.topics import members_of, numbering_order
from ablstream.grammar.model import Grammar, Topic
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.titles import Phrases
from ablstream.learn.intents.tuning import MOST_CELLS
from ablstream.learn.listing import Listing


def with_topics(
    grammar: Grammar,
    listing: Listing,
    phrases: Phrases,
    allowed: Bools,
    wording_shares: Float64s,
    last: Grammar | None,
    ids: IntentIds,
) -> Grammar:
    """With the listed intents. `allowed` marks the phrases that no block takes."""
    labels, counts, nodes = list(listing.intents), listing.phrases, listing.tree.nodes
    sizes = tally(listing.counted + 1, phrases.weights, len(labels) + 1)[1:]
    weights = phrases.information(counts, sizes, wording_shares) * allowed
    titles = phrases.titles(counts, weights)
    words = zip(titles, phrases.keywords(counts, allowed), strict=True)
    intents = {
        label: replace(intent, title=title or intent.name or "", keywords=keywords)
        for (label, intent), (title, keywords) in zip(listing.intents.items(), words, strict=True)
    }
    members, uses = members_of(nodes, len(labels)), [intent.uses for intent in intents.values()]
    known = _inherited(last.topics if last else {}, listing, members, np.array(uses) + 1)
    for node in numbering_order(listing.tree, uses):
        known[node] = known.get(node) or ids.take_topic(last.topics if last else ())
    # In a deep tree, most topics hold most phrases.
    cells = members.sum(axis=0) @ np.diff(counts.indptr)
    parts = np.array_split(members, int(cells // MOST_CELLS) + 1)
    titles = [t for part in parts for t in phrases.titles(csr_array(part) @ counts, weights, True)]
    topics = {
        known[node]: Topic(title or intents[labels[own[0]]].title, tuple(labels[n] for n in own))
        for node, (own, title) in enumerate(zip(nodes, titles, strict=True))
    }
    return replace(
        grammar,
        intents=intents,
        topics=topics,
        top_level=listing.tree.top,
        hypotheses=phrases.hypotheses(allowed),
    )


def _inherited(
    last: Mapping[str, Topic], listing: Listing, members: Float32s, uses: Float32s
) -> dict[int, str]:
    """A node continues the old topic that is most like it, if they share most of their traffic.

    A name may take over other intents, and so make old topics alike. The one that was named wins.
    """
    places = {label: place for place, label in enumerate(listing.intents)}
    places |= {label: places[heir] for label, heir in listing.heirs.items() if label not in places}
    old = [[places[label] for label in topic.intents if label in places] for topic in last.values()]
    before = members_of(old, len(uses)) * uses
    shared = before @ members.T
    jaccard = shared / (before.sum(axis=1)[:, None] + members @ uses - shared)
    labels, known = dict(enumerate(last)), dict[int, str]()
    olds, news = np.nonzero(jaccard > 0.5)
    gone = np.array([len(topic.intents - listing.intents.keys()) for topic in last.values()])
    for pair in np.lexsort((gone[olds], -jaccard[olds, news])).tolist():
        if news[pair] not in known and olds[pair] in labels:
            known[int(news[pair])] = labels.pop(olds[pair])
    return known
