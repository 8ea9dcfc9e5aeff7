"""Find the commonest whole paths through the graph."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ablstream.arrays import Float64s
from ablstream.grammar.model import Grammar, Template
from ablstream.grammar.segment import Segmenter
from ablstream.learn.edits import Edits
from ablstream.learn.sample import draw_traffic
from ablstream.text.privacy import is_public
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence

MOST_TEMPLATES = 3000
_MOST_WORDS = 150_000
_MOST_WORDINGS = 4
_TYPICAL = 0.75  # the wordings listed account for at least this much of a template's traffic


class _Utterance(NamedTuple):
    phrases: list[str]
    repeats: int
    traffic: float


def find_templates(grammar: Grammar, evidence: Evidence, edits: Edits) -> list[Template]:
    """The templates of a sample of the stream, commonest first.

    A sentence counts only where it matches: each phrase is a member, or unknown to an open class.
    A template and its wording are held to the privacy rule, as a phrase is.
    """
    sentences, traffic = draw_traffic(evidence, _MOST_WORDS)
    sentences = sentences.without_unused_words()
    segmenter = Segmenter(grammar)
    known = segmenter.known_words

    def matches(utterance: _Utterance, labels: tuple[str, ...]) -> bool:
        members = 0
        for phrase, label in zip(utterance.phrases, labels, strict=True):
            entry = grammar.classes[label]
            if phrase in entry.members:
                members += 1
            elif not (entry.open and known.isdisjoint(phrase.split(" "))):
                return False
        return members > 0 and not edits.blocked_among([" ".join(utterance.phrases)])

    found = []
    for labels, utterances in _common_paths(grammar, segmenter, sentences, traffic):
        matching = [utterance for utterance in utterances if matches(utterance, labels)]
        if _is_public(matching):
            found.append((round(_traffic(matching)), labels, matching))
    found.sort(key=lambda entry: (-entry[0], entry[1]))
    return [
        Template(labels, uses, tuple(_wordings(grammar, labels, matching)))
        for uses, labels, matching in found[:MOST_TEMPLATES]
    ]


def _common_paths(
    grammar: Grammar, segmenter: Segmenter, sentences: Sentences, traffic: Float64s
) -> Iterator[tuple[tuple[str, ...], list[_Utterance]]]:
    """The sequences of classes that the graph accepts and that could be public."""
    offsets, starts, ends, classes = (column.tolist() for column in segmenter.segment(sentences))
    readers: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for sentence, (first, last) in enumerate(pairwise(offsets)):
        readers[tuple(classes[first:last])].append(sentence)
    repeats, bases = sentences.weights.tolist(), sentences.starts.tolist()
    words = list(map(sentences.words.__getitem__, sentences.text.tolist()))
    steps = {(arc.source, arc.label): arc.target for arc in grammar.graph.arcs}
    finals = dict(grammar.graph.finals)

    def utterance(sentence: int) -> _Utterance:
        base, rows = bases[sentence], range(offsets[sentence], offsets[sentence + 1])
        phrases = [" ".join(words[base + starts[row] : base + ends[row]]) for row in rows]
        return _Utterance(phrases, repeats[sentence], traffic[sentence])

    for path, chosen in readers.items():
        if not is_public(len(chosen), max(repeats[i] for i in chosen)):
            continue
        labels, state = tuple(f"x{label}" for label in path), grammar.graph.start
        for label in labels:
            state = steps.get((state, label), -1)
        if state in finals:
            yield labels, list(map(utterance, chosen))


def _wordings(
    grammar: Grammar, labels: tuple[str, ...], utterances: list[_Utterance]
) -> Iterator[tuple[str, ...]]:
    enough = _TYPICAL * _traffic(utterances)
    for place, label in enumerate(labels):
        users: defaultdict[str, list[_Utterance]] = defaultdict(list)
        entry = grammar.classes[label]
        for utterance in () if entry.slot else utterances:
            users[utterance.phrases[place]].append(utterance)
        public = [p for p, some in users.items() if p in entry.members and _is_public(some)]
        ranked = sorted((-_traffic(users[phrase]), phrase) for phrase in public)[:_MOST_WORDINGS]
        typical = -sum(uses for uses, _ in ranked) >= enough
        yield tuple(phrase for _, phrase in ranked) if typical else ()


def _is_public(utterances: list[_Utterance]) -> bool:
    return is_public(len(utterances), max((each.repeats for each in utterances), default=0))


def _traffic(utterances: list[_Utterance]) -> float:
    return float(sum(utterance.traffic for utterance in utterances))
