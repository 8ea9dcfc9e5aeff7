"""The sequence model as an ARPA file, for speech recognisers.

It takes any order of its words, so a sentence unlike the stream is unlikely but not impossible.
"""

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np

from ablstream.export.content.graph import Graph, share_of_stream
from ablstream.export.content.rules import nothing_to_export
from ablstream.export.report import Report, counted
from ablstream.export.words.dictionary import File, read_dictionary, spoken_spelling
from ablstream.export.words.lists import Entry, Speller
from ablstream.grammar.sequences.ngrams import RESERVED, Ngrams
from ablstream.grammar.sequences.ngrams import UNKNOWN as UNKNOWN_WORD
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.sentences import BOUNDARY
from ablstream.text.tokenizer import Tokenizer

UNKNOWN = "<unk>"
_RESERVED = re.compile(r"^<(/?s|unk)>$", re.IGNORECASE)
_GENERAL_WORDS = 20_000  # each one slows the recogniser
_GENERAL_SHARE = 0.125  # of the words' weight, or that of unknown words if it is more
_ZIPF = 0.7  # flatter than a language's, as a stream's rare words are not the language's commonest


def write(
    snapshot: Snapshot, dictionary: File = None, vocabulary: File = None
) -> tuple[bytes, Report]:
    speller = Speller(spoken_spelling(snapshot.tokenizer, dictionary, _RESERVED))
    entries, model = speller.classes(snapshot.grammar, UNKNOWN), snapshot.sequences
    left_out = speller.left_out()
    if all(entry.members.keys() == {UNKNOWN} for entry in entries.values()):
        raise nothing_to_export(snapshot, left_out)
    ngrams = model.ngrams
    if dictionary:
        ngrams = _with_compounds(ngrams, entries, snapshot.tokenizer)
    ngrams = _spelled(ngrams, speller)
    coverage = _sayable(snapshot, entries) if left_out else model.public_share

    # ARPA has no classes. Loaders skip comments before \data\.
    notes = [
        f"# class {entry.name}: {', '.join(list(entry.members)[:5])}"
        for label, entry in entries.items()
        if entry.name != label
    ]
    words = counted(len(ngrams.words) - len(RESERVED), "word")
    if vocabulary:
        own, general = len(ngrams.words), read_dictionary(vocabulary, snapshot.tokenizer)
        ngrams = _with_general_words(ngrams, general, speller)
        words += f", and {len(ngrams.words) - own:,} of the vocabulary that add to the coverage"
    report = Report(f"{counted(len(ngrams.table), 'n-gram')} over {words}", coverage, left_out)
    return "\n".join([*notes, *_lines(ngrams)]).encode(), report


def _sayable(snapshot: Snapshot, entries: dict[str, Entry]) -> float:
    """The share of the stream with no unknown word, and no phrase that was left out."""
    shares = {
        label: entry.share * (1 - entry.members.get(UNKNOWN, 0) / sum(entry.members.values()))
        for label, entry in entries.items()
    }
    graph = Graph.of(snapshot)
    return share_of_stream(snapshot, graph, graph.reading(shares))


def _with_compounds(ngrams: Ngrams, entries: dict[str, Entry], tokenizer: Tokenizer) -> Ngrams:
    """In a script without spaces, one word of the dictionary is several of the model's."""
    spoken = {w for entry in entries.values() for text in entry.members for w in text.split()}
    split = {word: tokenizer.split(word) for word in sorted(spoken) if not word.isascii()}
    parts = {word: ngrams.number(words) for word, words in split.items() if len(words) > 1}
    if not parts:
        return ngrams
    shares = np.array([ngrams.bigram_chances(run[:-1], run[1:]).prod() for run in parts.values()])
    firsts, lasts = np.array([(run[0], run[-1]) for run in parts.values()]).T
    ngrams = ngrams.with_words(list(parts), shares * ngrams.chances[firsts])
    words = ngrams.number(list(parts))
    entering = ngrams.bigrams_like(words, firsts, shares, leaving=False)
    ngrams = ngrams.with_bigrams(*entering)
    return ngrams.with_bigrams(
        *ngrams.bigrams_like(words, lasts, np.ones(len(words)), leaving=True)
    )


def _with_general_words(ngrams: Ngrams, general: Iterable[str], speller: Speller) -> Ngrams:
    """They stand in for the unknown word. What a history left to it, it now leaves to backoff."""
    weights: dict[str, float] = {}
    for rank, word in enumerate(general, 1):
        if (text := speller.attempt(word)) and " " not in text:
            if text not in ngrams.numbers:
                weights.setdefault(text, rank**-_ZIPF)
            if len(weights) == _GENERAL_WORDS:
                break
    if not weights:
        return ngrams
    chances = np.array(list(weights.values()))
    chances *= max(_GENERAL_SHARE, ngrams.chances[UNKNOWN_WORD]) / chances.sum()
    kept = (ngrams.table.last != UNKNOWN_WORD) | (ngrams.table.lengths == 1)
    return ngrams.keep(ngrams.table.closed(kept)).with_words(list(weights), chances)


def _spelled(ngrams: Ngrams, speller: Speller) -> Ngrams:
    """Without the words that cannot be said. The report counts the members that hold them."""
    words = [speller.attempt(word) for word in ngrams.words[len(RESERVED) :]]
    kept = np.ones(len(ngrams.table), bool)
    kept[len(RESERVED) : len(ngrams.words)] = [word is not None for word in words]
    spelled = Ngrams([*RESERVED, *map(str, words)], ngrams.table, ngrams.costs)
    return spelled if kept.all() else spelled.keep(ngrams.table.closed(kept))


def _lines(ngrams: Ngrams) -> list[str]:
    table, words = ngrams.table, ["</s>", UNKNOWN, *ngrams.words[len(RESERVED) :]]
    texts = ["<s>", *words[1:]]
    longer = slice(len(words), None)
    for history, word in zip(
        table.prefix[longer].tolist(), table.last[longer].tolist(), strict=True
    ):
        texts.append(f"{texts[history]} {words[word]}")
    # Chances are stored in steps, so few of them are different.
    logs, which = np.unique(np.log10(ngrams.chances), return_inverse=True)
    chances = np.array([f"{log:.4f}\t" for log in logs.tolist()], object)[which]
    rows = (chances + np.array(texts, object)).tolist()
    ending = f"{chances[BOUNDARY]}</s>"
    rows[BOUNDARY] = "-99\t<s>"
    histories = np.flatnonzero(np.diff(table.first_extension))
    for row, log in zip(
        histories.tolist(), np.log10(ngrams.backoffs[histories]).tolist(), strict=True
    ):
        rows[row] += f"\t{log:.4f}"

    levels = [rows[level] for level in table.levels]
    levels[0].insert(1, ending)
    sizes = [f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1)]
    sections = (["", f"\\{n}-grams:", *level] for n, level in enumerate(levels, 1))
    return ["\\data\\", *sizes, *chain.from_iterable(sections), "", "\\end\\", ""]
