"""The privacy rule for answers: each counts as one utterance, unless it is public on purpose."""

from collections import Counter
from collections.abc import Sequence

from ablstream.learn.answers import Answer
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import CODE_UTTERANCES, PUBLIC_VOICES, is_code


def public_words(answers: Sequence[Answer], utterances: Utterances) -> set[str]:
    """The words of the answers that may be published."""
    counts = Counter(word for answer in answers for word in set(answer.words))
    found = counts.keys() & utterances.anonymous.words
    if utterances.sentences.voices is None:  # or else all of them may be one speaker's
        enough = {True: CODE_UTTERANCES, False: PUBLIC_VOICES}
        found.update(word for word, count in counts.items() if count >= enough[is_code(word)])
    return found.union(*(answer.words for answer in answers if answer.public))
