"""Codes, speakers and spellings, in one index and in a sum, against the rule as it is worded."""

import random
import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from ablstream.text.privacy import is_code, vouch
from ablstream.text.sentences import Sentences
from ablstream.text.speakers import hash_speakers
from ablstream.trees import growing_tree
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.hypotheses import Ranking
from ablstream.trees.index import Index
from ablstream.trees.lookup import look_up
from ablstream.trees.suffix_tree import SuffixTree
from tests.trees.brute_force import Counts


def random_log(seed):
    """(words, speaker) pairs. In two seeds of three, some speakers are known."""
    rng = random.Random(seed)
    words, names = ["a", "b", "c", "4711", "10:30"], ["", "", "ana", "bo", "cy", "di"]
    names = [[""], names, names[2:]][seed % 3]
    pool = [tuple(rng.choices(words, k=rng.randint(1, 6))) for _ in range(rng.randint(1, 70))]
    said = [(rng.choice(pool), rng.choice(names)) for _ in range(rng.randint(1, 90))]
    return rng.sample(said + said[:2] * 9, len(said) + 9 * len(said[:2]))


def index_of(log, seed=0, key=b"key"):
    rng, index, start = random.Random(seed), Index(), 0
    while some := log[start : start + rng.choice([1, 3, 100])]:
        texts, names = zip(*some, strict=True)
        speakers = hash_speakers(names, key) if any(names) else None
        index.add(replace(Sentences.from_words(texts), speakers=speakers))
        start += len(some)
    return index


@pytest.mark.parametrize("seed", range(6))
def test_what_arrives_after_the_trees_were_read_is_not_in_the_evidence(seed):
    log = random_log(seed)
    index = index_of(log)
    before, finish = pack_evidence(index.evidence(rare=True)), index.gather(rare=True)
    later = [words + extra for words, _ in log for extra in ((), ("a",), ("new",))]
    speakers = hash_speakers(["ana"] * len(later), b"key")
    index.add(replace(Sentences.from_words(later), speakers=speakers))
    index.settle()
    assert pack_evidence(finish()) == before


@pytest.mark.parametrize("seed", range(6))
def test_trees_that_lag_behind_the_corpus_give_the_same_evidence(seed, monkeypatch):
    log, add = random_log(seed), SuffixTree.add
    at_once = pack_evidence(index_of(log, seed).evidence(rare=True))
    monkeypatch.setattr(growing_tree, "_WORDS_FOR_A_THREAD", 5)
    monkeypatch.setattr(SuffixTree, "add", lambda *given: time.sleep(0.002) or add(*given))
    assert pack_evidence(index_of(log, seed).evidence(rare=True)) == at_once


def has_voices(said):
    voices = {speaker or words for words, speaker in said}
    repeats = Counter(words for words, speaker in said if not speaker)
    return len(voices) >= 3 or max(repeats.values(), default=0) >= 10


def public_phrases(log):
    holders = defaultdict(list)
    for words, speaker in log:
        for phrase in {words[i:j] for j in range(len(words) + 1) for i in range(j)}:
            holders[" ".join(phrase)].append((words, speaker))
    return {
        phrase: has_voices(said) and ("4711" not in phrase or len({w for w, _ in said}) >= 20)
        for phrase, said in holders.items()
    }


def public_in(evidence):
    return {evidence.spell(row) for row in np.flatnonzero(evidence.public)} - {""}


@pytest.mark.parametrize("seed", range(30))
def test_evidence_sums_and_queries_follow_the_rule(seed):
    log, rng = random_log(seed), random.Random(seed)
    index, truth = index_of(log, seed), public_phrases(log)
    public = {phrase for phrase in truth if truth[phrase]}
    assert public_in(index.evidence()) == public
    for phrase in rng.sample(sorted(truth), min(len(truth), 8)):
        report = look_up(index, phrase.split())
        assert (report["count"] > 0) == truth[phrase]
        assert {each["phrase"] for each in report["substitutes"]} <= public

    shards = [index_of(log[n::3], seed, key=bytes([n])).evidence(rare=True) for n in range(3)]
    first, second, third = (unpack_evidence(pack_evidence(shard)) for shard in shards)
    total = sum_evidence([sum_evidence([first, second], rare=True), third])
    assert public_in(total) == public
    words = sorted(phrase for phrase in public if " " not in phrase)
    assert total.words[1 : len(words) + 1] == index.evidence().words[1 : len(words) + 1] == words


@pytest.mark.parametrize("seed", range(15))
def test_sentences_vouch_by_their_voices(seed):
    log, rng = random_log(seed), np.random.default_rng(seed)
    sample = index_of(log).evidence().sample
    chosen, groups = rng.integers(len(sample), size=40), rng.integers(20, size=40)
    texts = list(map(tuple, sample))
    members = [{texts[n] for n in chosen[groups == group]} for group in range(20)]
    truth = [has_voices([said for said in log if said[0] in some]) for some in members]
    assert list(vouch(sample, chosen, groups, 20)) == truth


@pytest.mark.parametrize("seed", range(5))
def test_a_flood_of_different_utterances_counts_as_a_part_of_it_would(seed):
    rng = random.Random(seed)
    log = [(tuple(rng.choices("abc", k=rng.randint(1, 4))), f"u{n % 20}") for n in range(100)]
    flood = [(tuple(rng.choices("abcd", k=rng.randint(1, 9))), "eve") for _ in range(900)]
    evidence = index_of(log + flood).evidence()
    sample = dict(zip(map(tuple, evidence.sample), evidence.sample.weights.tolist(), strict=True))
    assert {words for words, _ in log} <= set(sample)
    assert len(sample) <= len({words for words, _ in log}) + 30
    truth = Counts([words for words, weight in sample.items() for _ in range(weight)])
    assert (evidence.counts[0], evidence.utterances[0]) == (sum(sample.values()), len(sample))
    left, right = evidence.left.toarray(), evidence.right.toarray()
    for row in range(1, len(evidence.phrases)):
        phrase = tuple(evidence.spell(row).split())
        assert evidence.counts[row] == truth.following[phrase].total()
        assert evidence.utterances[row] == len(truth.holders[phrase])
        assert list(left[row]) == [len(truth.holders[w, *phrase]) for w in evidence.words]
        assert list(right[row]) == [len(truth.holders[*phrase, w]) for w in evidence.words]
    unpack_evidence(pack_evidence(evidence))


def test_no_hypothesis_holds_a_code_or_one_speakers_phrase():
    ranking = Ranking(Index())
    for phrase, names in (("pin 4711", "abcdef"), ("buy gold", "aaaaaa"), ("new york", "abcdef")):
        texts = [(a, *phrase.split(), b) for a, b in zip("ghijkl", "mnopqr", strict=True)]
        ranking.add(replace(Sentences.from_words(texts), speakers=hash_speakers(names, b"")))
    assert [each["phrase"] for each in ranking.strongest(9)] == ["new york"]


@pytest.mark.parametrize("word", ["123", "1999", "$12.50", "ab1c2d3", "25:61", "١٢٣٤", "1-2-3"])
def test_codes(word):
    assert is_code(word)


@pytest.mark.parametrize("word", ["12", "7:30", "23:59:59", "7.30pm", "19h30", "10:30'da", "١٠:٣٠"])
def test_words_that_are_no_codes(word):
    assert not is_code(word)


@pytest.mark.parametrize("seed", range(6))
def test_a_word_is_spelled_as_it_was_most_often_typed(seed):
    typed = ["dreißig"] * 7 + ["dreissig"] * 4 + ["strasse"] * 7 + ["straße"] * 4
    log = [((word,), "") for word in typed + ["ışık"] * 9 + ["işik"] * 2]
    random.Random(seed).shuffle(log)
    assert public_in(index_of(log, seed).evidence()) == {"dreißig", "strasse", "ışık"}
    parts = [[said for said in log if said[0][0].isascii() == plain] for plain in (True, False)]
    total = sum_evidence(index_of(part).evidence(rare=True) for part in parts)
    assert public_in(total) == {"dreißig", "strasse", "ışık"}
