"""Find spans of words again in the texts as they were typed."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.text.sentences import BOUNDARY
from ablstream.text.spans import TypedSpans
from ablstream.text.tokenizer import Tokenizer

Letters = NDArray[np.uint32]


def in_characters(spans: TypedSpans, texts: list[str], tokenizer: Tokenizer) -> TypedSpans:
    """The same spans, counting characters of `texts` instead of their words.

    Most words stand in the case-folded text as they are, and a search finds them. Only a text
    with a masked or otherwise changed word has to be split again.
    """
    if not len(spans):
        return spans
    sentences = spans.sentences
    folded = [each if len(each := text.casefold()) == len(text) else "" for text in texts]
    places, lost = np.empty((2, len(sentences.text)), np.int32), np.zeros(len(texts), bool)
    _search(sentences.text, *_letters(sentences.words), *_letters(folded), places, lost)
    for sentence in np.flatnonzero(lost & (spans.offsets[1:] > spans.offsets[:-1])).tolist():
        _, *located = zip(*tokenizer.locate(texts[sentence]), strict=True)
        places[:, sentences.starts[sentence] : sentences.starts[sentence + 1] - 1] = located
    first, stop = spans.positions()
    return replace(spans, starts=places[0, first], ends=places[1, stop - 1])


def _letters(strings: list[str]) -> tuple[Letters, Int64s]:
    letters = "".join(strings).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(letters, "<u4"), np.fromiter(map(len, ["", *strings]), np.int64).cumsum()


@kernel
def _search(
    text: Int32s,
    spellings: Letters,
    word_starts: Int64s,
    typed: Letters,
    typed_starts: Int64s,
    places: Int32s,
    lost: Bools,
) -> None:
    sentence = at = 0
    for position in range(len(text)):
        if text[position] == BOUNDARY:
            sentence += 1
            at = typed_starts[sentence]
            continue
        first = word_starts[text[position]]
        size, matched = word_starts[text[position] + 1] - first, 0
        while matched < size and at + size <= typed_starts[sentence + 1]:
            if typed[at + matched] == spellings[first + matched]:
                matched += 1
            else:
                at, matched = at + 1, 0
        lost[sentence] |= matched < size
        places[0, position] = at - typed_starts[sentence]
        at += size
        places[1, position] = at - typed_starts[sentence]
