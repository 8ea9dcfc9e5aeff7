from functools import cache

import pytest

from ablstream import Engine
from ablstream.demo import sample_stream
from ablstream.errors import SnapshotError
from ablstream.export.content.utterances import draw_utterances

pytestmark = pytest.mark.parametrize("graph", [True, False])


@cache
def learned(lines):
    with Engine() as engine:
        engine.learn(lines)
        return engine.publish()


def test_what_is_drawn_is_like_the_stream_and_follows_the_seed(graph):
    snapshot = learned(tuple(sample_stream(500)))
    drawn = draw_utterances(snapshot, 200, 1, graph)
    accepted = [found.accepted for found in snapshot.parser.parse(drawn)]
    assert sum(accepted) >= (120 if graph else 180)
    assert (
        drawn
        == draw_utterances(snapshot, 200, 1, graph)
        != draw_utterances(snapshot, 200, 2, graph)
    )


def test_a_grammar_without_a_public_utterance_says_so(graph):
    with pytest.raises(SnapshotError, match="no utterance"):
        draw_utterances(learned(("said once",)), 1, 0, graph)
