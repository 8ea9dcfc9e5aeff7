from collections import Counter
from itertools import product
from threading import Event

import numpy as np
import pytest

from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index
from ablstream.trees.suffix_tree import SuffixTree
from tests.trees.brute_force import Counts, index_in_pieces, random_stream


@pytest.mark.parametrize("seed", range(40))
def test_both_trees_equal_brute_force_however_the_stream_is_cut(seed):
    stream = random_stream(seed)
    index = index_in_pieces(stream, seed)
    words, numbers = index.corpus.vocabulary.words, index.corpus.vocabulary.numbers
    for tree, sentences in ((index.suffixes, stream), (index.prefixes, [s[::-1] for s in stream])):
        truth = Counts(sentences)
        for phrase, following in truth.following.items():
            found = tree.locate(np.array([[numbers[word] for word in phrase]]))
            assert tree.nodes["count"][found] == following.total()
            assert tree.utterances(found) == len(truth.holders[phrase])
            assert tree.fan_out(found, len(phrase)) == len(following)
            assert tree.entropy(found, len(phrase))[0] == pytest.approx(truth.entropy(phrase))
            branches = tree.branches(found, len(phrase))
            counts = tree.nodes["count"][branches.nodes]
            assert dict(zip((words[w] for w in branches.words), counts, strict=True)) == following
        assert tree.fork_count - 1 == sum(len(f) > 1 for f in truth.following.values())
        for phrase in product(words[1:], repeat=3):
            found = tree.locate(np.array([[numbers[word] for word in phrase]]))
            assert (found[0] != 0) == (phrase in truth.following)


@pytest.mark.parametrize("seed", range(10))
def test_corpus_keeps_weights_and_recency(seed):
    stream = random_stream(seed)
    corpus = index_in_pieces(stream, seed).corpus
    kept = corpus.freeze()
    assert dict(zip(map(tuple, kept), kept.weights, strict=True)) == Counter(stream)
    newest_first = kept.take(np.argsort(-corpus.last_seen[: corpus.distinct]))
    assert list(map(tuple, newest_first)) == list(dict.fromkeys(reversed(stream)))


@pytest.mark.parametrize("rare", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_evidence_equals_brute_force(seed, rare):
    stream = random_stream(seed)
    evidence, truth = index_in_pieces(stream, seed).evidence(rare), Counts(stream)
    rows = {tuple(evidence.spell(row).split()): row for row in range(1, len(evidence.phrases))}
    assert set(rows) == {
        p for p in truth.following if len(p) == 1 or (len(p) <= 8 and (rare or truth.is_public(p)))
    }
    hashes = dict(zip(map(tuple, evidence.sample), evidence.sample_hashes, strict=True))
    left, right, witnesses = evidence.left.toarray(), evidence.right.toarray(), evidence.witnesses
    for phrase, row in rows.items():
        assert evidence.counts[row] == truth.following[phrase].total()
        assert evidence.utterances[row] == len(truth.holders[phrase])
        assert evidence.public[row] == truth.is_public(phrase)
        assert list(left[row]) == [len(truth.holders[w, *phrase]) for w in evidence.words]
        assert list(right[row]) == [len(truth.holders[*phrase, w]) for w in evidence.words]
        own = witnesses.rows == row
        holders = () if truth.is_public(phrase) else truth.holders[phrase]
        assert set(zip(witnesses.utterances[own], witnesses.repeats[own], strict=True)) == {
            (hashes[sentence], truth.repeats[sentence]) for sentence in holders
        }
    assert evidence.counts[0] == len(stream)
    spans = evidence.phrases.find_spans(evidence.sample.text, 8)
    text = [evidence.words[word] for word in evidence.sample.text]
    for (start, extra), row in np.ndenumerate(spans):
        phrase = tuple(text[start : start + extra + 1])
        assert row == rows.get(phrase, -1)


def test_the_sample_does_not_depend_on_order():
    stream = random_stream(5)
    forwards, backwards = (index_in_pieces(s).evidence().sample for s in (stream, stream[::-1]))
    assert list(forwards) == list(backwards)


def test_an_empty_index_gives_empty_evidence():
    evidence = Index().evidence()
    assert (evidence.words, len(evidence.sample), list(evidence.counts)) == ([""], 0, [0])


def test_a_tree_takes_no_batch_after_one_that_failed(monkeypatch):
    index, calls, queued = Index(), [], Event()

    def fail(*_):
        calls.append(queued.wait(30))
        raise MemoryError

    monkeypatch.setattr(SuffixTree, "add", fail)
    for word in "ab":
        last = index.add(Sentences.from_words([[word] * 1000]))
    queued.set()
    assert isinstance(last.exception(), MemoryError)
    for tree in ("suffixes", "prefixes"):
        with pytest.raises(MemoryError):
            getattr(index, tree)
    assert len(calls) == 2  # one for each tree


def test_counts_pass_32_bits():
    index, flood = Index(), Sentences.from_words([["go", "go"]])
    for _ in range(3):
        index.add(Sentences(flood.words, flood.text, np.array([2**40])))
    assert list(index.evidence().counts) == [3 * 2**40, 6 * 2**40, 3 * 2**40]
