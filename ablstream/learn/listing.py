"""A snapshot's intents: one for each name, and the discovered ones that no name has taken over."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, tally
from ablstream.grammar.hashing import NO_HASHES
from ablstream.grammar.intents.assistant import Assistant, Guesses
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.reader import IntentReader
from ablstream.grammar.intents.topics import Tree, grow_tree
from ablstream.grammar.model import Intent
from ablstream.grammar.understanding import NO_INTENT, THRESHOLD
from ablstream.learn.assistant import tuning
from ablstream.learn.counts import unit_length
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.tuning import TOPIC_COSINE
from ablstream.learn.threads import in_halves, together
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import Sentences


class Listing(NamedTuple):
    intents: dict[str, Intent]  # commonest first, and as yet without titles or keywords
    classifier: Classifier | None
    of_sentence: Int32s  # the sample's. NO_INTENT where it has a name that is in doubt
    guessed: Int32s  # the likeliest that has a name
    counted: Int32s  # the one whose `uses` it is among
    phrases: csr_array  # [intent, phrase]: its sentences that hold the phrase, where that is public
    tree: Tree
    heirs: dict[str, str]  # the id that each discovered intent is shown under


def list_intents(
    utterances: Utterances,
    held: csr_array,
    discovery: Discovery,
    assistant: Assistant | None,
    scores: Float32s,
    names: Mapping[int, str],
    ids: IntentIds,
) -> Listing:
    """`names` has those of all the named ids, and `scores` are the sample's.

    `held` is [sentence, phrase].
    """
    classifier, vectors, traffic = discovery.classifier, discovery.space.vectors, utterances.traffic
    found = vectors.found if classifier else None
    guesses = _guess(assistant, utterances.anonymous, found, scores) if assistant else None
    heirs = {}
    if classifier:
        size = len(classifier.ids)
        homes = np.zeros(size, np.int64)
        if assistant and guesses:
            homes = _taken_over(discovery.classified, size, np.append(assistant.ids, 0), guesses)
        shown = map(
            _shown_as, map(ids.succession, classifier.ids.tolist()), homes.tolist(), [names] * size
        )
        found_as, classifier = classifier.ids, replace(classifier, ids=np.fromiter(shown, np.int64))
        heirs = {f"i{old}": f"i{new}" for old, new in zip(found_as, classifier.ids, strict=True)}
    numbers = np.union1d(list(names), classifier.ids if classifier else []).astype(np.int64)
    labels = {f"i{number}": names.get(number) for number in numbers.tolist()}
    reader = IntentReader(labels, classifier, assistant, None)
    verdicts = reader.choose(vectors.starts, found, guesses, scores, NO_HASHES)

    size, settled = len(numbers), np.where(verdicts.settled, verdicts.intents, NO_INTENT)
    uses = tally(verdicts.intents + 1, traffic, size + 1)[1:]
    count = partial(utterances.public_counts, held, settled % (size + 1), size + 1)
    order, total = np.lexsort((numbers, -uses)), max(float(traffic.sum()), 1.0)
    intents = {
        f"i{numbers[n]}": Intent(
            names.get(numbers[n]), round(uses[n]), round(float(uses[n]) / total, 6), ()
        )
        for n in order.tolist()
    }
    # A rule carries no confidence, so it is made only of utterances whose name is past doubt.
    is_acted_on = verdicts.accepted & np.isin(np.append(numbers, 0), list(names))[verdicts.intents]
    settled[is_acted_on & (verdicts.confidence < tuning.SURE_ENOUGH_FOR_RULES)] = NO_INTENT
    place = np.append(order.argsort(), NO_INTENT).astype(np.int32)
    counted = place[verdicts.intents]
    links, counts = together(partial(_links, discovery, counted, size), count)
    tree = grow_tree([intent.name for intent in intents.values()], links)
    of_sentences = place[settled], place[verdicts.named], counted
    return Listing(intents, classifier, *of_sentences, counts.T.tocsr()[order], tree, heirs)


def _guess(
    assistant: Assistant, sentences: Sentences, found: Int32s | None, scores: Float32s
) -> Guesses:
    def guess(rows: Int64s) -> Guesses:
        first = sentences.starts[rows.min(initial=len(sentences))]
        own = None if found is None else found[first:]
        return assistant.guess(sentences.take(rows), own, scores[rows])

    return Guesses(*in_halves(guess, len(sentences)))


def _links(discovery: Discovery, intent_of: Int32s, size: int) -> Float64s:
    """[intent, intent]: each has its share of each cluster's links."""
    labels, _, links = discovery.clusters
    sizes, members = tally(labels, None, len(links)), indicator(intent_of % (size + 1), size + 1)
    # A lone utterance, such as "thanks", is so because it is unlike even its nearest neighbours.
    weakened = links / np.where(np.minimum.outer(sizes, sizes) == 1, len(labels), 1)
    weakened += np.diag((links - weakened).sum(axis=1))
    shares = (indicator(labels, len(links)).T @ members).toarray()[:, :size] / sizes[:, None]
    # In a log of few templates most intents have no links. So their words give them some, as far
    # as their cosine is above the mean.
    vectors = discovery.space.vectors
    centres = csr_array(members.T @ vectors.matrix)[:size] * vectors.contentful
    centres = unit_length(csr_array(centres))
    own = sizes @ shares
    by_chance = np.outer(own, own) * (1 - np.eye(size)) / max(len(labels), 1)
    # Nothing averages out the chance words of a lone utterance, so it must be the more alike.
    by_words = by_chance * (centres @ centres.T).toarray() ** (1 + (np.minimum.outer(own, own) < 2))
    by_words -= by_chance * by_words.sum() / max(by_chance.sum(), 1e-9)
    return shares.T @ weakened @ shares + by_words.clip(0) / TOPIC_COSINE


def _taken_over(clusters: Int32s, size: int, ids: Int64s, guesses: Guesses) -> Int64s:
    """For each cluster of which most is surely named, the id of its commonest name, or else 0."""
    sure = np.where(guesses.confidence[:, 0] >= THRESHOLD, guesses.names[:, 0], NO_INTENT)
    votes = indicator(clusters % (size + 1), size + 1).T @ indicator(sure % len(ids), len(ids))
    named, unnamed = np.hsplit(votes.toarray()[:size], [-1])
    return np.where(named.sum(axis=1) >= unnamed[:, 0].clip(1), ids[named.argmax(axis=1)], 0)


def _shown_as(succession: Iterator[int], home: int, names: Mapping[int, str]) -> int:
    """A cluster keeps an id that a person named only while it has that name's utterances."""
    number = next(n for n in succession if n not in names or (home and names[n] == names[home]))
    return home if home and number not in names else number
