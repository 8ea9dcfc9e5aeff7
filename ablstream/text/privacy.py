"""The privacy rule: what may leave the daemon.

A phrase needs three voices. A voice is a speaker, or a different utterance whose speaker is not
known. A phrase with a code in it needs twenty different utterances as well.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ablstream.arrays import Bools, Int32s, Records, kernel
from ablstream.text.sentences import Sentences

PUBLIC_VOICES = PUBLIC_UTTERANCES = 3
PUBLIC_REPEATS = 10  # of an utterance whose speaker is not known, which then needs no other voice
CODE_UTTERANCES = 20
CODE_DIGITS = 3

# Voices are kept in pairs: 0 is none, and the second is CROWD once there are enough.
CROWD = -1
NO_VOICES = np.zeros((0, 2), np.int32)

_DIGIT = re.compile(r"\d")
_ENOUGH_DIGITS = re.compile(r"\D*+\d" * CODE_DIGITS)
_CLOCK_TIME = re.compile(
    r"(?<!\d)(?:[01]?\d|2[0-4])(?:(?::[0-5]\d){1,2}|h[0-5]\d|\.?[0-5]\d(?=[ap]\.?m\b))(?![:.]?\d)"
)


def is_public(voices: Any, repeats: Any = 0) -> Any:
    """Whether something with this many voices may be published, codes aside. Takes arrays too.

    `repeats` is how often the commonest of its utterances with no known speaker was said.
    """
    return (voices >= PUBLIC_VOICES) | (repeats >= PUBLIC_REPEATS)


def clears_codes(holds_code: Bools, utterances: Records) -> Bools:
    return ~holds_code | (utterances >= CODE_UTTERANCES)


def is_code(word: str) -> bool:
    """Whether the word could be a PIN, key or birth date.

    >>> [is_code(word) for word in ("4711", "a1b2c3", "3/4/85", "42", "10:30pm", "9:15-10:45")]
    [True, True, True, False, False, False]
    """
    if word.isalpha() or not _ENOUGH_DIGITS.match(word):
        return False
    if not (":" in word or "h" in word or "m" in word):  # as every clock time has
        return True
    in_ascii = _DIGIT.sub(lambda digit: str(int(digit[0])), word)
    return bool(_DIGIT.search(_CLOCK_TIME.sub("", in_ascii)))


def are_codes(words: Sequence[str]) -> Bools:
    return np.fromiter(map(is_code, words), bool, len(words))


def vouch(
    sample: Sentences, chosen: Records, groups: Records | None = None, size: int = 1
) -> Bools:
    """For each group of sentences, whether the public words that they share may be published.

    `chosen[i]` indexes `sample` and is in group `groups[i]`; without `groups` there is only one.
    """
    groups = np.zeros(len(chosen), int) if groups is None else groups
    return unite_voices(voices_of(sample, chosen), groups, size)[:, 1] == CROWD


def voices_of(sample: Sentences, chosen: Records) -> Int32s:
    """A pair for each chosen sentence. With no speaker known, each is a voice of its own."""
    if sample.voices is not None:
        return sample.voices.take(chosen, axis=0)
    voices = np.zeros((len(chosen), 2), np.int32)
    voices[:, 0], voices[sample.weights.take(chosen) >= PUBLIC_REPEATS, 1] = chosen + 1, CROWD
    return voices


def unite_voices(voices: Records, groups: Records, size: int) -> Int32s:
    """The pair of voices of each group, given those of its members."""
    united = np.zeros((size, 2), np.int32)
    _unite(np.ascontiguousarray(voices, np.int32), np.ascontiguousarray(groups, np.int64), united)
    return united


@kernel
def _unite(voices: Int32s, groups: Records, united: Int32s) -> None:
    for row in range(len(groups)):
        add_voice(united, groups[row], voices[row, 0])
        add_voice(united, groups[row], voices[row, 1])


@kernel
def add_voice(voices: Int32s, row: int, voice: int) -> bool:
    """Returns whether that changed the row's pair, which stays in order."""
    first, second = voices[row, 0], voices[row, 1]
    is_known = (voice == first) | (voice == second)  # `in` would compile a helper of Numba's
    if voice == 0 or is_known or second == CROWD:
        return False
    if voice == CROWD or second:
        voices[row, 0] = voices[row, 1] = CROWD
    elif first:
        voices[row, 0], voices[row, 1] = min(first, voice), max(first, voice)
    else:
        voices[row, 0] = voice
    return True
