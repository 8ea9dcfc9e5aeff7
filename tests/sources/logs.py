"""The same three utterances in logs as people keep them, for the tests of every door."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from typing import NamedTuple

import openpyxl
import pyarrow
import pyarrow.parquet
import zstandard

from tests.sources.harness import as_bytes

TEXTS = ["fly to rome", "café, please", "to oslo"]
SPEAKERS = ["ana", "bo", "ana"]
SAID = list(zip(TEXTS, SPEAKERS, strict=True))
PLAIN = as_bytes(TEXTS)


class Log(NamedTuple):
    data: bytes
    options: dict = {}  # noqa: RUF012
    speakers: list | None = None
    values: list | None = None  # as records on Kafka


def records(objects, options={}, speakers=None):  # noqa: B006
    lines = [json.dumps(each) for each in objects]
    return Log(as_bytes(lines), options, speakers, [line.encode() for line in lines])


def document(value, options={}, speakers=None, **style):  # noqa: B006
    data = json.dumps(value, **style).encode()
    return Log(data, options, speakers, [data])


def lines(form, pattern, speakers=None):
    data = as_bytes(form.format(text=text, who=who) for text, who in SAID)
    return Log(data, {"line_pattern": pattern}, speakers, data.splitlines())


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def tar(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


EVENTS = [
    {"event": "action", "sender_id": "ana", "name": "action_listen"},
    {"event": "user", "sender_id": "ana", "text": "/session_start"},
    {"event": "user", "sender_id": "ana", "text": "EXTERNAL: remind"},
] + [
    event | {"sender_id": who}
    for text, who in SAID
    for event in [{"event": "user", "text": text}, {"event": "bot", "text": "where to?"}]
]
TURNS = [{"role": "system", "content": "be kind"}] + [
    turn
    for text in TEXTS
    for turn in [{"role": "user", "content": text}, {"role": "assistant", "content": None}]
]
LONG_REPLY = {"role": "assistant", "content": "well " * 40_000}
IN_PARTS = [{"type": "image_url", "image_url": {}}, {"type": "text", "text": TEXTS[2]}]
RESULTS = [result for t in TEXTS for result in [{"partial": ""}, {"partial": t[:3]}, {"text": t}]]
SEGMENTS = [{"id": 0, "text": text, "avg_logprob": float("nan")} for text in TEXTS]
CALLS = [
    call
    for text, who in SAID
    for call in [
        {"speaker": "caller", "user": {"id": who}, "text": text},
        {"speaker": "agent", "user": {"id": who}, "text": "where to?"},
    ]
]
ROWS = [["Role", "Who", "Content"], ["assistant", "", "hi"], *(["user", w, t] for t, w in SAID)]
SRT = (
    "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>fly to rome</i>\n \n"
    "2\n00:00:03,000 --> 00:00:04,000\ncafé, please\n\n"
    "3\n00:00:05,000 --> 00:00:06,000\nto\noslo\n"
)
VTT = "WEBVTT\n\nNOTE by hand\n\n" + "".join(
    f"cue\n00:01.000 --> 00:02.000 align:start\n<v {who}>{text}</v>\n\n" for text, who in SAID
)
NLU = """version: "3.1"
nlu:
- intent: travel
  examples: |
    - fly to [rome](city)
    - café, please
    - to [oslo]{"entity": "city", "role": "goal"}
- lookup: city
  examples: |
    - lima
"""
WHO = {"speaker_field": "who"}

STREAMS = {
    "rasa.jsonl": records(EVENTS, speakers=SPEAKERS),
    "tracker.json": document({"sender_id": "x", "events": EVENTS}, speakers=SPEAKERS, indent=2),
    "turns.jsonl": records(TURNS),
    "messages.jsonl": records(
        [
            {"who": "ana", "messages": [*TURNS[:3], LONG_REPLY]},
            {"who": "bo", "messages": TURNS[3:5]},
            {"who": "ana", "messages": [{"role": "user", "content": IN_PARTS}]},
        ],
        WHO,
        SPEAKERS,
    ),
    "array.json": document([{"text": text} for text in TEXTS]),
    "conversations.json": document([{"messages": TURNS}], indent=2),
    "vosk.json": records(RESULTS)._replace(data=as_bytes(json.dumps(r, indent=2) for r in RESULTS)),
    "interim.jsonl": records(
        {"transcript": t[: None if f else 3], "is_final": f} for t in TEXTS for f in (False, True)
    ),
    "whisper.json": document({"text": " ".join(TEXTS), "segments": SEGMENTS, "language": "en"}),
    "calls.jsonl": records(
        CALLS, {"where": "speaker=caller", "speaker_field": "user.id"}, SPEAKERS
    ),
    "not-agent.jsonl": records(CALLS, {"where": "Speaker!=Agent"}),
    "timed.txt": lines("[00:00:01.000 --> 00:00:03.000]  {text}", r"\] +(?P<text>.*)"),
    "chat.txt": lines(
        "03/04/27, 09:15 - {who}: {text}", " - (?P<speaker>.*?): (?P<text>.*)", SPEAKERS
    ),
    "film.srt": Log(SRT.encode()),
    "film.vtt": Log(VTT.encode(), {"speaker_field": "speaker"}, SPEAKERS),
    "nlu.yml": Log(NLU.encode()),
    "table.csv": Log(as_bytes(f"{who};{t}" for t, who in [("text", "who"), *SAID]), WHO, SPEAKERS),
    "roles.csv": Log(as_bytes(["role;content", "bot;hi", *(f"user;{text}" for text in TEXTS)])),
    "packed.txt.gz": Log(gzip.compress(PLAIN)),
    "packed.txt.bz2": Log(bz2.compress(PLAIN)),
    "packed.txt.xz": Log(lzma.compress(PLAIN)),
    "packed.jsonl.zst": Log(zstandard.compress(records(EVENTS).data), speakers=SPEAKERS),
    "wide.txt": Log(PLAIN.decode().encode("utf-16")),
    "wide.json": Log(f"\ufeff{json.dumps(TEXTS)}".encode("utf-16-be")),
}
CONTAINERS = {
    "book.xlsx": Log(
        workbook(Notes=[["by hand"]], March=[["Calls"], [], *ROWS[:4]], April=ROWS[::4]),
        WHO,
        SPEAKERS,
    ),
    "rows.parquet": Log(
        parquet([{"text": t, "who": w, "sound": {"bytes": bytes(99_000)}} for t, w in SAID]),
        WHO,
        SPEAKERS,
    ),
    "logs.tar.gz": Log(
        tar(
            {
                "./README.md": b"our logs",
                "./logs/._a.txt": b"\0\5\26\7",
                "./logs/a.txt.gz": gzip.compress(as_bytes(TEXTS[:2])),
                "./logs/b.csv": b"id,text\n1,to oslo",
            }
        )
    ),
    "logs.zip": Log(zipped({"logs/": b"", "logs/a.jsonl": records(EVENTS).data}), {}, SPEAKERS),
}
LOGS = STREAMS | CONTAINERS
NEEDING_OPTIONS = {
    "calls.jsonl": "--where",
    "timed.txt": "--line-pattern",
    "chat.txt": "--line-pat",
}


def heard(batches):
    """The texts of these batches, and their speakers if any is known."""
    assert not any(batch.rejections for batch in batches)
    pairs = [
        (" ".join(text.split()), batch.speakers[place] if batch.speakers else "")
        for batch in batches
        for place, text in enumerate(batch.texts)
        if text
    ]
    speakers = [who for _, who in pairs]
    return [text for text, _ in pairs], speakers if any(speakers) else None
