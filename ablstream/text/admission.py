"""Turn a batch into sentences, refusing the records that are past a limit."""

import numpy as np

from ablstream.errors import AblstreamError
from ablstream.limits import MAX_RECORD_BYTES, MAX_RECORD_WORDS
from ablstream.text.batch import Batch, Rejection, are_sound
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.text.tokenizer import Tokenizer


def admit(batch: Batch, tokenizer: Tokenizer) -> tuple[Sentences, list[Rejection]]:
    """One sentence for each text, empty if it is blank or rejected; and every rejection."""
    texts, rejections = list(batch.texts), list(batch.rejections)
    for record, text in enumerate(() if are_sound(texts) else texts):
        if fault := _fault(record, text):
            rejections.append(fault)
            texts[record] = ""
    sentences = tokenizer.number(texts)
    if len(sentences.text) > MAX_RECORD_WORDS and sentences.lengths.max() > MAX_RECORD_WORDS:
        lengths = sentences.lengths
        too_long = lengths > MAX_RECORD_WORDS
        for record in np.flatnonzero(too_long).tolist():
            detail = f"{lengths[record]:,} words; the limit is {MAX_RECORD_WORDS:,}"
            rejections.append(Rejection(record, "too_many_words", detail))
        kept = ~np.repeat(too_long, lengths + 1) | (sentences.text == BOUNDARY)
        sentences = Sentences(sentences.words, sentences.text[kept], sentences.weights)
        sentences = sentences.without_unused_words()
    return sentences, sorted(rejections)


def admit_phrase(text: str, tokenizer: Tokenizer, error: type[AblstreamError]) -> list[str]:
    """The words of a phrase that a person typed. Raises `error` if it has none."""
    sentences, rejections = admit(Batch([text]), tokenizer)
    if rejections:
        raise error(f"The phrase is refused: {rejections[0].detail}.")
    [words] = sentences
    if not words:
        raise error("The phrase holds no word.")
    return words


def _fault(record: int, text: str) -> Rejection | None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        return Rejection(record, "invalid_utf8", f"a lone surrogate at character {error.start}")
    if size > MAX_RECORD_BYTES:
        return Rejection(record, "too_large", f"{size:,} bytes; the limit is {MAX_RECORD_BYTES:,}")
    return None
