"""From the trees' evidence to phrase classes. docs/methods.md has an outline."""

from dataclasses import replace
from typing import Any

import numpy as np

from ablstream.grammar.classes.segmenter_format import Statistics
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.classes.code_patterns import find_patterns
from ablstream.learn.classes.items import Items
from ablstream.learn.classes.phrase_classes import Partition, partition
from ablstream.learn.classes.slot_classes import find_slots
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.edits import Edits
from ablstream.learn.phrases.chunks import Sample
from ablstream.learn.phrases.members import Members
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.learn.warm_start import WarmStart
from ablstream.text.spelling import Spellings
from ablstream.trees.evidence import Evidence


def induce_grammar(
    evidence: Evidence, memory: dict[str, Any] | None, edits: Edits
) -> tuple[Grammar, dict[str, Any]]:
    """The classes before edits, and the memory to pass in next time.

    Edits only say which classes people rely on. Nothing here is random.
    """
    kept = {int(label[1:]) for label in edits.kept_classes}
    last = WarmStart.from_dict(memory)
    last = replace(last, next_id=max(last.next_id, max(kept | {edits.last_id}) + 1))
    if edits.erased:
        last = last.without(edits.erased)
    if len(evidence.sample):
        classes, statistics, learned = _learn(evidence, last, kept)
    else:
        classes, statistics, learned = {}, None, last.of_classes(kept)

    # A kept class still has the members that the stream has forgotten, unless they were erased.
    listed = {phrase for entry in classes.values() for phrase in entry.members}
    absent = sorted(learned.members.keys() - listed)
    if edits.erased:
        lost = set(absent).difference(last.absent)
        learned, absent = learned.without(lost.__contains__), [p for p in absent if p not in lost]
    for phrase in absent:
        label = f"x{learned.members[phrase]}"
        classes.setdefault(label, PhraseClass({}, False, True)).members[phrase] = 1
    stored = statistics._replace(pinned=absent).to_dict() if statistics else {}
    return Grammar(classes, stored), replace(learned, absent=absent).to_dict()


def _learn(
    evidence: Evidence, last: WarmStart, kept: set[int]
) -> tuple[dict[str, PhraseClass], Statistics, WarmStart]:
    settled = evidence.has_fingerprint(last.fingerprint)
    words = WordClasses.from_evidence(evidence, last.word_classes, settled)
    boundaries = PhraseBoundaries(evidence, words)
    sample = Sample.from_evidence(evidence, words)
    if kept:
        last = last.respelled(Spellings(words.words), kept)
    lasting = [phrase for phrase, number in last.members.items() if number in kept]
    members = Members.choose(evidence, words, boundaries, sample, lasting)
    items = Items.count(words, boundaries, sample, members)
    groups = partition(words, members, items, last, kept, evidence.fingerprint)
    counts = ClassCounts.measure(words, sample, members, groups)
    labels = ["", *(f"x{number}" for number in groups.ids[1:])]
    described = zip(groups.ids, _describe(words, sample, members, groups, counts), strict=True)
    # One that can read nothing is left out now, so that the snapshot needs no other segmenter.
    classes = {f"x{n}": c for n, c in list(described)[1:] if c.members or c.open or n in kept}
    return classes, _statistics(labels, words, members, counts), groups.memory


def _describe(
    words: WordClasses, sample: Sample, members: Members, groups: Partition, counts: ClassCounts
) -> list[PhraseClass]:
    uses = members.traffic.round().clip(1).astype(int).tolist()
    listed: list[dict[str, int]] = [{} for _ in groups.ids]
    entries = zip(uses, members.phrases, groups.of_member.tolist(), strict=True)
    for count, phrase, label in sorted(entries, key=lambda entry: (-entry[0], entry[1])):
        listed[label][phrase] = count
    patterns = find_patterns(words, sample, members, groups, counts)
    is_open, is_slot = counts.open.tolist(), find_slots(members, groups, counts).tolist()
    unknown = counts.rare_traffic.round().astype(int).tolist()
    return [
        PhraseClass(
            phrases,
            # Without members, all that a class can do is to read rare words.
            open=is_open[label] or (not phrases and bool(counts.bigrams.novelty[label])),
            slot=is_slot[label] or label in patterns,
            unknown=unknown[label],
            patterns=patterns.get(label, ()),
        )
        for label, phrases in enumerate(listed)
    ]


def _statistics(
    labels: list[str], words: WordClasses, members: Members, counts: ClassCounts
) -> Statistics:
    utterances = members.utterances.round().astype(int)
    differing = np.flatnonzero(utterances != members.traffic.round().clip(1)).tolist()
    unrepeated = {members.phrases[each]: int(utterances[each]) for each in differing if each}
    traits = np.column_stack([words.class_of, words.uses.astype(int)])[1:].tolist()
    known = dict(zip(words.words[1:], traits, strict=False))
    return Statistics(labels, counts.bigrams, known, words.shapes, unrepeated, [])
