"""Find slots again in the texts as they were typed."""

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.grammar.output.writing import Strings, codes_of
from ablstream.grammar.slots.merging import Slots
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import Tokenizer


def count_in_characters(
    slots: Slots,
    sentences: Sentences,
    words: Strings,
    texts: list[str],
    text_starts: Int64s,
    tokenizer: Tokenizer,
) -> None:
    """Make the slots' starts and ends count characters of `texts` instead of their words.

    Most words stand in the lower-cased text as they are, and a search finds them. Only a text
    with a masked or otherwise changed word has to be split again.
    """
    if not len(slots.names):
        return
    # İ is the one letter that becomes two in lower case.
    typed = codes_of("".join(texts).replace("İ", "i").lower()), text_starts
    places, lost = np.empty((2, len(sentences.text)), np.int32), np.zeros(len(texts), bool)
    if not _search(sentences.text, sentences.starts, words, typed, slots[:3], places, lost):
        return
    for sentence in lost.nonzero()[0].tolist():
        located = tokenizer.locate(texts[sentence])
        for row in range(slots.offsets[sentence], slots.offsets[sentence + 1]):
            slots.starts[row] = located[slots.starts[row]][1]
            slots.ends[row] = located[slots.ends[row] - 1][2]


@kernel
def _search(
    text: Int32s,
    sentence_starts: Int64s,
    words: Strings,
    texts: Strings,
    slots: tuple[Int64s, Int32s, Int32s],
    places: Int32s,
    lost: Bools,
) -> bool:
    """Returns whether any sentence is lost."""
    any_lost = False
    (spellings, word_starts), (typed, typed_starts) = words, texts
    offsets, starts, ends = slots
    for sentence in range(len(lost)):
        if offsets[sentence] == offsets[sentence + 1]:
            continue
        at, stop = typed_starts[sentence], typed_starts[sentence + 1]
        for place in range(sentence_starts[sentence + 1] - sentence_starts[sentence] - 1):
            word = text[sentence_starts[sentence] + place]
            first, matched = word_starts[word], 0
            size = word_starts[word + 1] - first
            while matched < size and at + size <= stop:
                if typed[at + matched] == spellings[first + matched]:
                    matched += 1
                else:
                    at, matched = at + 1, 0
            lost[sentence] |= matched < size
            places[0, place] = at - typed_starts[sentence]
            at += size
            places[1, place] = at - typed_starts[sentence]
        any_lost |= lost[sentence]
        if not lost[sentence]:
            for row in range(offsets[sentence], offsets[sentence + 1]):
                starts[row], ends[row] = places[0, starts[row]], places[1, ends[row] - 1]
    return any_lost
