import pytest

from ablstream.demo import sample_stream
from ablstream.errors import SnapshotError
from ablstream.grammar.generate import fill_templates, generate
from tests.learn.learning import accepts, learn, rare_words

pytestmark = pytest.mark.parametrize("draw", [generate, fill_templates])


def test_what_is_drawn_is_accepted_and_follows_the_seed(draw):
    grammar, _ = learn(sample_stream(500))
    drawn = draw(grammar, 200, 1)
    assert all(accepts(grammar, *map(" ".join, drawn)))
    assert drawn == draw(grammar, 200, 1) != draw(grammar, 200, 2)


@pytest.mark.parametrize("lines", [[], [f"call {name}" for name in rare_words(20)]])
def test_a_grammar_without_a_public_utterance_says_so(draw, lines):
    with pytest.raises(SnapshotError, match="no utterance"):
        draw(learn(lines)[0], 1, 0)
