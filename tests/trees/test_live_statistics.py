from collections import Counter
from math import log2

import pytest

from ablstream.text.sentences import Sentences
from ablstream.trees.hypotheses import Ranking
from ablstream.trees.index import Index
from ablstream.trees.lookup import look_up
from tests.trees.brute_force import Counts, index_in_pieces, random_stream


@pytest.mark.parametrize("seed", range(10))
def test_lookups_equal_brute_force_and_hide_rare_phrases(seed):
    stream = random_stream(seed)
    index = index_in_pieces(stream, seed)
    forwards, backwards = Counts(stream), Counts([s[::-1] for s in stream])
    unseen = look_up(index, ["never"])
    for phrase in list(forwards.following)[:60]:
        report = look_up(index, list(phrase))
        if not forwards.is_public(phrase):
            assert report == unseen | {"phrase": " ".join(phrase)}
            continue
        assert report["count"] == forwards.following[phrase].total()
        for side, truth, words in (("right", forwards, phrase), ("left", backwards, phrase[::-1])):
            assert report[side]["distinct"] == len(truth.following[words])
            assert report[side]["entropy"] == pytest.approx(truth.entropy(words), abs=1e-3)
        for substitute in report["substitutes"]:
            words = tuple(substitute["phrase"].split())
            assert forwards.is_public(words)
            assert substitute["count"] == forwards.following[words].total()


def test_substitutes_share_a_context():
    frames = ["fly to {} today", "hotels in {}", "{} weather"]
    texts = [f.format(city) for f in frames for city in ("rome", "oslo", "new york")]
    index = index_in_pieces([t.split() for t in [*texts, "fly to atlantis today"]])
    found = [substitute["phrase"] for substitute in look_up(index, ["rome"])["substitutes"]]
    assert set(found[:2]) == {"oslo", "new york"}
    assert "atlantis" not in found


@pytest.mark.parametrize("seed", range(10))
def test_the_ranking_is_in_order_of_true_strength(seed):
    stream, ranking = random_stream(seed), Ranking(Index())
    for start in range(0, len(stream), 9):
        ranking.add(Sentences.from_words(stream[start : start + 9]))
    forwards, backwards = Counts(stream), Counts([s[::-1] for s in stream])

    def freedom(following):
        counts = Counter(following)
        total, ends = counts.total(), counts.pop("", 0)
        return log2(total) * ends / total - sum(
            n / total * log2(n / total) for n in counts.values()
        )

    truth = {}
    for phrase, following in forwards.following.items():
        support = log2(len(forwards.holders[phrase]))
        if 2 <= len(phrase) <= 6 and len(following) > 1 and support > 1:
            sides = (freedom(following), freedom(backwards.following[phrase[::-1]]), support)
            truth[" ".join(phrase)] = support * min(sides)
    ranked = ranking.strongest(5)
    best = sorted((s for s in truth.values() if s > 0), reverse=True)[:5]
    assert [h["strength"] for h in ranked] == pytest.approx(best, abs=0.006)
    assert [truth[h["phrase"]] for h in ranked] == pytest.approx(best)
