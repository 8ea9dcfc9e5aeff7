from functools import cache

import pytest

from ablstream import Engine
from ablstream.demo import sample_stream
from ablstream.errors import SnapshotError
from ablstream.grammar.generate import fill_templates, generate

pytestmark = pytest.mark.parametrize("draw", [generate, fill_templates])


@cache
def learned(lines):
    with Engine() as engine:
        engine.learn(lines)
        return engine.publish()


def test_what_is_drawn_is_like_the_stream_and_follows_the_seed(draw):
    snapshot = learned(tuple(sample_stream(500)))
    drawn = draw(snapshot.grammar, 200, 1)
    accepted = [found.accepted for found in snapshot.parser.parse(list(map(" ".join, drawn)))]
    assert sum(accepted) >= (180 if draw is fill_templates else 120)
    assert drawn == draw(snapshot.grammar, 200, 1) != draw(snapshot.grammar, 200, 2)


def test_a_grammar_without_a_public_utterance_says_so(draw):
    with pytest.raises(SnapshotError, match="no utterance"):
        draw(learned(("said once",)).grammar, 1, 0)
