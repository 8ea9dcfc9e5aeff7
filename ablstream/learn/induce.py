"""From the trees' evidence to a grammar. docs/method.md explains each step."""

from dataclasses import replace
from typing import Any

import numpy as np

from ablstream.arrays import Bools, tally
from ablstream.grammar.model import Grammar, Graph, PhraseClass
from ablstream.grammar.segmenter_format import store_reading
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.classes.phrase_classes import Partition, partition
from ablstream.learn.classes.slot_classes import find_slots
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.edits import Edits
from ablstream.learn.graph.contrast import Contrast
from ablstream.learn.graph.successions import count_successions
from ablstream.learn.graph.templates import find_templates
from ablstream.learn.graph.tolerance import tolerant_arcs
from ablstream.learn.graph.trim import trimmed_graph
from ablstream.learn.phrases.members import Members
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.learn.sample import Sample
from ablstream.learn.warm_start import WarmStart, fingerprint
from ablstream.trees.evidence import Evidence


def induce_grammar(
    evidence: Evidence, memory: dict[str, Any] | None, edits: Edits, seed: int
) -> tuple[Grammar, dict[str, Any]]:
    """The grammar before edits, and the memory to pass in next time."""
    last, mark = WarmStart.from_dict(memory), fingerprint(evidence)
    kept = {int(label[1:]) for label in edits.kept_classes}
    last = replace(last, next_id=max([last.next_id, edits.last_id + 1, *(n + 1 for n in kept)]))
    if not len(evidence.sample):
        empty = Grammar({}, Graph(0, [], []), [])
        return empty, WarmStart(last.next_id, rest=last.rest).to_dict()

    kinds = WordClasses.from_evidence(evidence, last.kinds, settled=mark == last.fingerprint)
    joins = PhraseBoundaries(evidence, kinds)
    sample = Sample.from_evidence(evidence, kinds)
    chunks = sample.cut(~joins.in_text(sample.units))
    members = Members.choose(evidence, kinds, joins, sample, chunks, last.members)
    groups = partition(kinds, members, sample, chunks, last, kept, mark)
    usage = ClassCounts.measure(evidence, kinds, members, sample, chunks, groups)

    successions = count_successions(members, sample, groups, usage)
    open_classes = usage.open.copy()
    open_classes[groups.rest] = successions.traffic[groups.rest].any()
    contrast = Contrast(successions, open_classes)
    arcs = tolerant_arcs(
        contrast, evidence.phrases, members, sample, groups.of_member, open_classes, seed
    )

    labels = ["", *(f"x{number}" for number in groups.ids[1:])]
    classes = _describe(labels, members, sample, groups, usage, open_classes)
    readable = {label for label, entry in classes.items() if entry.members or entry.open}
    classes = {label: entry for label, entry in classes.items() if label in readable}
    graph = trimmed_graph(arcs, labels, np.array([label in readable for label in labels]))
    grammar = Grammar(
        classes, graph, [], _reading(labels, kinds, members, usage, successions.private)
    )
    templates = find_templates(grammar, evidence, edits)
    return replace(grammar, templates=templates), groups.memory.to_dict()


def _describe(
    labels: list[str],
    members: Members,
    sample: Sample,
    groups: Partition,
    usage: ClassCounts,
    open_classes: Bools,
) -> dict[str, PhraseClass]:
    uses = usage.traffic.round().clip(1).astype(int).tolist()
    listed: list[dict[str, int]] = [{} for _ in labels]
    entries = zip(uses, members.phrases, groups.of_member.tolist(), strict=True)
    for count, phrase, label in sorted(entries, key=lambda entry: (-entry[0], entry[1])):
        listed[label][phrase] = count
    rare = usage.members < 0
    traffic = sample.traffic[sample.sentence_of[usage.chunks.starts[rare]]]
    unknown = tally(usage.classes[rare], traffic, len(labels)).round().astype(int).tolist()
    slots = find_slots(usage, groups.of_member)
    slots[groups.rest] = True
    described = map(PhraseClass, listed, open_classes.tolist(), slots.tolist(), unknown)
    return dict(list(zip(labels, described, strict=True))[1:])


def _reading(
    labels: list[str],
    kinds: WordClasses,
    members: Members,
    usage: ClassCounts,
    private: Bools,
) -> dict[str, Any]:
    utterances = usage.utterances.round().astype(int)
    differing = np.flatnonzero(utterances != usage.traffic.round().clip(1))
    counts = {members.phrases[member]: int(utterances[member]) for member in differing if member}
    bigrams = usage.bigrams._replace(follows=usage.bigrams.follows * ~private)
    public = slice(1, len(kinds.words))
    words = zip(kinds.kind[public].tolist(), kinds.uses[public].astype(int).tolist(), strict=True)
    traits = dict(zip(kinds.words[public], map(list, words), strict=True))
    return store_reading(labels, bigrams, traits, kinds.shapes, counts)
