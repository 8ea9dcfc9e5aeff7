import re

from ablstream.demo import sample_stream


def test_the_stream_depends_only_on_its_seed():
    assert sample_stream(50) == sample_stream(80)[:50]
    assert sample_stream(50) != sample_stream(50, seed=1)


def test_utterances_are_varied_and_hold_only_words():
    stream = sample_stream()
    assert len(stream) == 4000
    assert 2000 < len(set(stream)) < 3800
    assert all(re.fullmatch(r"[\w']+( [\w']+)+", utterance) for utterance in stream)
