"""An ARPA trigram model of the whole graph, for speech recognisers.

It takes any order of its words, so a sentence outside the graph is unlikely but not impossible.
"""

import re
from collections import defaultdict

import numpy as np

from ablstream.arrays import Float64s, Int64s, ranges
from ablstream.export.automaton import Automaton
from ablstream.export.dictionary import spoken_speller
from ablstream.export.ngrams import END, START, Level, estimate
from ablstream.export.options import Options
from ablstream.export.report import Report, counted
from ablstream.export.sampling import Choices, sample_paths
from ablstream.export.selection import nothing_to_export
from ablstream.export.word_lists import WordLists, build_word_lists
from ablstream.grammar.snapshot import Snapshot

NGRAM_BUDGET = 250_000  # of each length
UNKNOWN = "<unk>"
_RESERVED = re.compile(r"^<(/?s|unk)>$", re.IGNORECASE)
_SAMPLES_PER_UTTERANCE = 100
_SAMPLED_PHRASES = 1_200_000
_PILOT = 1_000


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spell = spoken_speller(snapshot.tokenizer, options, _RESERVED)
    lexicon = build_word_lists(snapshot.grammar, spell, UNKNOWN)
    graph = Automaton.of(snapshot.grammar.graph, dict.fromkeys(snapshot.grammar.classes, 1.0))
    members = _Members(graph.labels, lexicon)
    if not len(graph) or members.unknown.all():
        raise nothing_to_export(snapshot, lexicon.left_out)

    random = np.random.default_rng(0)
    length = max(len(sample_paths(graph, _PILOT, random)[0]) / _PILOT, 1)
    stream = max(snapshot.sentences, 1)
    count = max(min(_SAMPLES_PER_UTTERANCE * stream, int(_SAMPLED_PHRASES / length)), _PILOT)
    sentences, classes = sample_paths(graph, count, random)
    drawn = Choices(members.classes, members.uses).draw(classes, random)
    words, weights = members.as_words(sentences, drawn, min(stream / count, 1.0))
    levels = estimate(words, weights, len(members.vocabulary), NGRAM_BUDGET)

    # ARPA has no classes. Loaders skip what comes before \data\.
    notes = [
        f"# class {entry.name}: {', '.join(list(entry.members)[:5])}"
        for label, entry in lexicon.entries.items()
        if entry.name != label
    ]
    ngrams = counted(sum(len(level.words) for level in levels), "n-gram")
    holds = f"the whole graph as {ngrams} over {counted(len(members.vocabulary) - 3, 'word')}"
    coverage = 1 - len(np.unique(sentences[members.unknown[drawn]])) / count
    lines = [*notes, *_lines(levels, members.vocabulary)]
    return "\n".join(lines).encode(), Report(holds, coverage, lexicon.left_out)


class _Members:
    """The members of all classes as flat arrays. What was left out of a class becomes UNKNOWN."""

    def __init__(self, labels: list[str], lexicon: WordLists) -> None:
        rows: list[tuple[int, str, float]] = []
        for number, label in enumerate(labels):
            entry = lexicon.entries.get(label)
            rows += [(number, *member) for member in entry.members.items()] if entry else []
            if not entry or entry.share < 1:
                lost = sum(entry.members.values()) * (1 / entry.share - 1) if entry else 1
                rows.append((number, UNKNOWN, lost))
        numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
        numbers.update({"<s>": START, "</s>": END, UNKNOWN: 2})
        spelled = [[numbers[word] for word in text.split(" ")] for _, text, _ in rows]
        self.vocabulary = list(numbers)
        self.classes = np.array([number for number, _, _ in rows], np.int64)
        self.uses = np.array([uses for _, _, uses in rows], np.float64)
        self.unknown = np.array([text == UNKNOWN for _, text, _ in rows], np.bool_)
        self._lengths = np.array([len(words) for words in spelled], np.int64)
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._words = np.array([word for words in spelled for word in words], np.int64)

    def as_words(self, sentences: Int64s, drawn: Int64s, weight: float) -> tuple[Int64s, Float64s]:
        """The sample's words and their weights, then once each member that it missed."""
        words = self._words[ranges(self._starts[drawn], self._lengths[drawn])]
        breaks = np.flatnonzero(np.diff(np.repeat(sentences, self._lengths[drawn]))) + 1
        words = np.insert(words, np.repeat(breaks, 2), np.tile([END, START], len(breaks)))
        missed = np.flatnonzero(np.bincount(drawn, minlength=len(self.uses)) == 0)
        lengths = self._lengths[missed]
        rest = self._words[ranges(self._starts[missed], lengths)]
        rest = np.insert(rest, np.cumsum(lengths) - lengths, self.vocabulary.index(UNKNOWN))
        words = np.concatenate([[START], words, [END, START], rest])
        return words, np.full(len(words), weight)


def _lines(levels: list[Level], vocabulary: list[str]) -> list[str]:
    lines = ["\\data\\", *(f"ngram {n}={len(level.words)}" for n, level in enumerate(levels, 1))]
    beginnings = [""]
    for n, level in enumerate(levels, 1):
        pairs = zip(level.histories.tolist(), level.words.tolist(), strict=True)
        texts = [beginnings[history] + vocabulary[word] for history, word in pairs]
        rows = zip(_logs(level.probabilities), texts, _logs(level.backoffs), strict=True)
        lines += ["", f"\\{n}-grams:"]
        if n < len(levels):
            lines += [f"{weight:.4f}\t{text}\t{backoff:.4f}" for weight, text, backoff in rows]
            beginnings = [f"{text} " for text in texts]
        else:
            lines += [f"{weight:.4f}\t{text}" for weight, text, _ in rows]
    return [*lines, "", "\\end\\", ""]


def _logs(probabilities: Float64s) -> list[float]:
    return np.log10(np.clip(probabilities, 1e-99, 1)).tolist()
