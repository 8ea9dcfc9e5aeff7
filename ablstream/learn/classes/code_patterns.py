"""How a class's PINs, codes and other numbers are written, where they are too private to list."""

import re
from collections import defaultdict

import numpy as np

from ablstream.arrays import tally
from ablstream.learn.classes import tuning
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.classes.phrase_classes import Partition
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.phrases.chunks import Sample
from ablstream.learn.phrases.members import Members
from ablstream.text.privacy import PUBLIC_VOICES, are_codes, vouch
from ablstream.text.word_shapes import pattern_of

_DIGIT = re.compile(r"\d")


def find_patterns(
    words: WordClasses, sample: Sample, members: Members, partition: Partition, counts: ClassCounts
) -> dict[int, tuple[str, ...]]:
    """For the classes that are often such phrases; commonest first. 9 is a digit and A a letter.

    A pattern must fit three different phrases, in utterances that vouch for it.
    """
    sentences, chunks = sample.sentences, members.chunks
    rare, spelling = words.rare[sample.units], sentences.words
    used = np.unique(sentences.text[rare])
    is_code = np.zeros(len(spelling), bool)
    is_code[used] = are_codes([spelling[word] for word in used.tolist()])
    codes = is_code[sentences.text]
    has_code, has_other = (np.logical_or.reduceat(x, chunks.starts) for x in (codes, rare & ~codes))
    coded = has_code & ~has_other
    often = (
        tally(partition.of_chunk[coded], None, len(counts.uses)) >= tuning.OPEN_SHARE * counts.uses
    )

    found: defaultdict[tuple[int, str], list[tuple[tuple[int, ...], int]]] = defaultdict(list)
    for chunk in np.flatnonzero(coded & often[partition.of_chunk]).tolist():
        start = chunks.starts[chunk]
        phrase = tuple(sentences.text[start : start + chunks.lengths[chunk]].tolist())
        parts = (pattern_of(spelling[word]) if is_code[word] else spelling[word] for word in phrase)
        pattern = _DIGIT.sub("9", " ".join(parts))
        label = int(partition.of_chunk[chunk])
        found[label, pattern].append((phrase, sentences.sentence_of[start]))
    patterns: defaultdict[int, list[str]] = defaultdict(list)
    for label, pattern in sorted(found, key=lambda key: (-len(found[key]), key)):
        phrases, holders = zip(*found[label, pattern], strict=True)
        if len(set(phrases)) >= PUBLIC_VOICES and vouch(sentences, np.array(holders))[0]:
            patterns[label].append(pattern)
    return {label: tuple(listed[: tuning.MOST_PATTERNS]) for label, listed in patterns.items()}
