"""The files that `align`, `cluster` and `select` read. Words are taken as they are written."""

from collections.abc import Iterable, Iterator

from ablstream.abl.abl_reader import read_abl, words_part
from ablstream.abl.abl_writer import COMMENT_MARK
from ablstream.abl.input_file import reading
from ablstream.config import Settings
from ablstream.errors import InputError
from ablstream.limits import MAX_RECORD_WORDS
from ablstream.sources.files.file import read_batches
from ablstream.sources.formats.reading import format_of
from ablstream.text.batch import Batch
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans


def read_sentences(path: str, settings: Settings) -> tuple[Sentences, list[str]]:
    """The sentences of any file that `learn` reads, and the comment lines of plain text.

    A bad record is an error: results without it would no longer line up with the corpus.
    """
    comments: list[str] = []
    is_plain = format_of(path, settings) in ("auto", "text")
    sentences = _split(read_batches(path, settings), comments if is_plain else None)
    return Sentences.from_words(sentences), comments


def read_hypotheses(path: str, empty: bool = True) -> tuple[list[TypedSpans], list[str]]:
    """The batches of a file in the ABL format, and its comment lines."""
    comments: list[str] = []
    with reading(path) as file:
        corpus = [b if empty else b.without_empty() for b, _ in read_abl(file, comments)]
    return corpus, comments


def _split(batches: Iterable[Batch], comments: list[str] | None) -> Iterator[list[str]]:
    for batch in batches:
        for record, _, detail in batch.rejections:
            raise InputError(f"{batch.origin}, line {batch.first_record + record}: {detail}")
        for number, text in enumerate(batch.texts, batch.first_record):
            if comments is not None and text.startswith(COMMENT_MARK):
                comments.append(" ".join(text.splitlines()))
            elif len(words := words_part(text).split()) > MAX_RECORD_WORDS:
                raise InputError(
                    f"{batch.origin}, line {number}: more than {MAX_RECORD_WORDS:,} words"
                )
            elif words:
                yield words
