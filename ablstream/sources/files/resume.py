"""Read a file on from where a mark says that reading stopped, moving the mark with each batch."""

import secrets
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain

from ablstream.sources.files.chunks import Chunks, OpenFile, Rewritten
from ablstream.sources.files.content import Content
from ablstream.sources.files.ledger import Claim, Ledger, Mark, Progress
from ablstream.sources.formats.layout import decode_blocks
from ablstream.text.batch import Batch

_EARLIER_READINGS = 16


def read_on(
    content: Content, ledger: Ledger, mark: Mark | None, claim: Claim | None
) -> Iterator[Batch | None]:
    """The batches that follow `mark`, with their positions, and None at each pause.

    Without a `claim`, the mark moves on but still belongs to the place where it was made.
    """
    progress, blocks = Progress(), content.blocks()
    if mark:
        rest, repeats_line = yield from _pass_over(blocks, mark, progress)
        blocks = chain([rest] if rest else [], blocks)
        earlier = [*mark["earlier"], (mark["length"], mark["digest"])][-_EARLIER_READINGS:]
        mark = {**mark, "earlier": earlier, "records": mark["records"] - repeats_line}
    else:
        mark = _first_mark(content)
    undecoded = content.undecoded(ledger.marks())
    for decoded in decode_blocks(blocks, content.layout):
        if decoded is None:
            yield None
            continue
        batch, data = content.picker.pick(decoded[0]), decoded[1]
        progress.add(data)
        first_record = mark["records"] + 1
        mark = {
            **(placed(mark, content.file, claim) if claim else mark),
            "field": content.field,
            "opening": progress.opening,
            "length": progress.length,
            "digest": progress.digest(),
            "mid_line": not data.endswith(b"\n"),
            "records": mark["records"] + len(batch.texts),
        }
        # Blank lines alone would make a mark that any file might continue.
        positions = ledger.record(mark) if progress.opening else {}
        if undecoded:  # only what an earlier reading could not decode is new in its part
            before, count, lost = undecoded
            first = first_record - 1 - content.layout.records_above
            texts = [t if n >= count or n in lost else "" for n, t in enumerate(batch.texts, first)]
            batch = replace(batch, texts=texts)
            if first + len(texts) >= count:
                positions |= ledger.drop(before)
                undecoded = None
        origin = str(content.file.path)
        yield replace(batch, positions=positions, origin=origin, first_record=first_record)


def placed(mark: Mark, file: OpenFile, claim: Claim) -> Mark:
    """`mark` with what helps to find its file again after a rotation."""
    return {
        **mark,
        "path": claim.path,
        "order": claim.order,
        "followed": claim.followed,
        "inode": file.inode,
        "modified": file.modified,
    }


def _first_mark(content: Content) -> Mark:
    return Mark(
        id=secrets.token_hex(8),
        order=0,
        path=b"",
        followed=False,
        inode=0,
        modified=0,
        field=content.field,
        opening=[],
        length=0,
        digest=b"",
        mid_line=False,
        records=content.layout.records_above,
        earlier=[],
    )


def _pass_over(
    blocks: Chunks, mark: Mark, progress: Progress
) -> Generator[None, None, tuple[bytes, bool]]:
    """Skip what `mark` covers. Returns the rest of that block, and whether it repeats a line.

    A last line that was read without its end, and has grown since, is read again whole.
    """
    for block in blocks:
        cut = mark["length"] - progress.length
        if not block:
            yield None
        elif len(block) < cut:
            progress.add(block)
        elif progress.digest(block[:cut]) != mark["digest"]:
            raise Rewritten("was rewritten while it was being read")
        else:
            grown = mark["mid_line"] and block[cut : cut + 1] not in (b"\n", b"")
            cut = block.rfind(b"\n", 0, cut) + 1 if grown else cut + mark["mid_line"]
            progress.add(block[:cut])
            return block[cut:], grown
    return b"", False
