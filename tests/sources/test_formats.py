import csv
import gzip
import json
import random
from pathlib import Path

import msgpack
import pytest

from ablstream.config import Settings
from ablstream.demo import sample_stream
from ablstream.errors import InputError
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.files.file import read_batches
from ablstream.sources.formats.utterances import Picker
from tests.sources.harness import Intake, as_bytes, numbered
from tests.sources.logs import zipped

TEXTS = ["fly to rome", "café, please", "to oslo"]
PLAIN = as_bytes(TEXTS)
JSONL = as_bytes(json.dumps({"id": 1, "text": text}) for text in TEXTS)
ROWS = '1,fly to rome,a\n2,"café, please",b\n3,to oslo,c\n'.encode()
CSV = b"id,text,intent\n" + ROWS
TSV = as_bytes(f"{n}\t{text}" for n, text in enumerate(["text", *TEXTS]))
ACCENTED = as_bytes([*numbered(0, 30), *(f"café {n}" for n in range(6))]).decode()


def parsed(path, **settings):
    return [text for batch in read_batches(path, Settings(**settings)) for text in batch.texts]


SAVED = {
    "plain.txt": (PLAIN, {}),
    "packed-without-saying.txt": (gzip.compress(PLAIN), {}),
    "windows.txt": (b"\xef\xbb\xbf" + PLAIN.replace(b"\n", b"\r\n"), {}),
    "mac.txt": (PLAIN.replace(b"\n", b"\r"), {}),
    "unended.txt": (PLAIN[:-1], {}),
    "legacy.txt": (PLAIN.decode().encode("cp1252"), {"encoding": "cp1252"}),
    "wide.csv": (CSV.decode().encode("utf-16"), {"encoding": "utf-16"}),
    "plain.jsonl": (JSONL, {}),
    "rotated.NDJSON.2.gz": (gzip.compress(JSONL), {}),
    "case.jsonl": (JSONL.replace(b'"text"', b'"Utterance"'), {}),
    "strings.jsonl": (as_bytes(map(json.dumps, TEXTS)), {}),
    "nested.json": (as_bytes(json.dumps({"a": {"b": t}}) for t in TEXTS), {"text_field": "a.b"}),
    "json.txt": (JSONL, {"input_format": "json"}),
    "json.log": (JSONL, {}),
    "strings.json": (json.dumps(TEXTS, indent=1).encode(), {}),
    "wider.csv": (CSV.decode().encode("utf-32"), {}),
    "table.txt": (CSV, {}),
    "plain.csv": (CSV, {}),
    "plain.tsv": (TSV, {}),
    "tabs.csv": (TSV, {}),
    "excel.csv": (b"\xef\xbb\xbfsep=,\r\n" + CSV.replace(b"\n", b"\r\n") + b",,\r\n", {}),
    "doubled-ends.csv": (CSV.replace(b"\n", b"\r\r\n"), {}),
    "semicolons.csv": ("ID; Text \n1;fly to rome\n\n2;café, please\n3;to oslo".encode(), {}),
    "spaced.csv": (b'id, text\n1, fly to rome\n2, "caf\xc3\xa9, please"\n3, to oslo\n', {}),
    "title.csv": (b"Utterances, March\n\nExported,today\n" + CSV, {}),
    "title-named-text.csv": (b"Text\n\n" + CSV, {}),
    "two-headers.csv": (b"Keys,Content,Content\n" + CSV, {}),
    "joined.csv": (CSV.replace(b"\n3,", b"\nid,text,intent\n3,"), {}),
    "one-column.csv": (b"text\n" + PLAIN, {}),
    "titled-column.csv": (b"March\n\ntext\n" + PLAIN, {}),
    "fenced.csv": (b"```csv\ntext\n" + PLAIN + b"```\n", {}),
    "named.csv": (b"id,Said,text\n" + ROWS, {"text_field": "said"}),
    "headless.csv": (ROWS, {"text_field": "2"}),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(name, tmp_path, intake):
    data, settings = SAVED[name]
    (path := tmp_path / name).write_bytes(data)
    assert intake.learn(path, **settings) == TEXTS
    assert intake.rejections == []
    assert parsed(path, **settings) == TEXTS


FORMAT_1 = msgpack.unpackb(Path(__file__).with_name("format-1-positions.msgpack").read_bytes())


@pytest.mark.parametrize("name", FORMAT_1)
def test_positions_of_format_1_resume_exactly(name, tmp_path, intake):
    data, settings = SAVED[name]
    intake.positions = FORMAT_1[name]
    (path := tmp_path / name).write_bytes(data)
    assert intake.learn(path, **settings) == []
    if b"to oslo" in data and data.endswith(b"\n"):
        last = next(line for line in data.splitlines(True) if b"to oslo" in line)
        path.write_bytes(data + last.replace(b"oslo", b"lima"))
        assert intake.learn(path, **settings) == ["to lima"]


REFUSED = {
    "noise.txt": (random.Random(0).randbytes(9000), "binary"),
    "letter.docx": (zipped({"word/document.xml": b"<?xml version='1.0'?>"}), "holds word.*XML"),
    "page.txt": (b"<!DOCTYPE html>\n<p>fly to rome</p>\n", "HTML"),
    "nlu.md": (b"## intent:greet\n- hello\ngood morning\n", "line 3: an example starts"),
    "wide-unmarked.txt": (PLAIN.decode().encode("utf-16-be"), "--encoding utf-16"),
    "russian.txt": ("в рим\nв осло\n".encode("cp1251"), "--encoding"),
    "french.txt": (ACCENTED.encode("cp1252"), "--encoding"),
    "cut.txt.gz": (gzip.compress(as_bytes(numbered(0, 30_000)))[:-20], "cut short"),
    "torn.txt": (JSONL[9:], "--input-format json"),
    "titled.txt": (b"March\n" + CSV, "--input-format csv"),
    "stamped.txt": (as_bytes(f"2027-03-04T09:15:00Z {text}" for text in TEXTS), "--line-pattern"),
    "labels.txt": (b"User: fly to rome\nBot: when?\n" * 4, "--line-pattern"),
    "text.srt": (PLAIN, "no cue"),
    "settings.yml": (b"language: en\n", "nlu:"),
    "headless.txt": (ROWS, "--input-format csv"),
    "labelled.txt": (as_bytes(f"{text}\tflight" for text in TEXTS), "--input-format tsv"),
    "unnamed.jsonl": (JSONL.replace(b'"text"', b'"said"'), r"id, said.*--text-field"),
    "text.jsonl": (PLAIN, "--input-format"),
    "unnamed.csv": (b"id,query,reply\n" + ROWS, r"id, query, reply.*--text-field"),
    "headless.csv": (ROWS, "--text-field"),
    "twice.csv": (b"id,text,text\n" + ROWS, "--text-field"),
    "either.csv": (b"id,utterance,sentence\n" + ROWS, "--text-field"),
    "text-as-value.csv": (b"who,kind,body\na,text,hi\nb,text,bye\n", "--text-field"),
    "text-as-utterance.csv": (b"call\ntext\nmail\n", "--text-field"),
    "shifted.csv": (b"id,text\n" + ROWS, "3 cells, and the header 2"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_would_be_garbage_is_refused_before_any_is_stored(name, tmp_path, intake):
    data, cause = REFUSED[name]
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name} .*{cause}"):
        intake.learn(path)
    assert (intake.texts, intake.positions) == ([], {})


@pytest.mark.parametrize(
    "lines",
    [
        sample_stream(300),
        ["yes, please", "no, thanks", "well, maybe", "ok, text"],
        [f"pay {n},000 dollars" for n in range(1, 9)],
        ["fly\tto\trome", "fly\tto\toslo", "fly\tto\tlima"],
        ["[noise] fly to rome", "{sigh} to oslo", '"quoted"', "[laughter]"],
        ["learn a|b", "learn c|d", "learn e|f", "learn c++"],
        ["text", "call", "mail"],
        ["hi,there"],
        ['["a"] is a list', "hello"],
        ["7:30 please", "10:45 today", "9:15 sharp"],
        ["ring\athe bell"],
        ["<img src=x onerror=alert(1)> play jazz", "<unk> to rome", 'say {"a": "b"} now'] * 4,
        [f"line-{n:04} wake me at 7:30 (or 8.15) today" for n in range(12)],
        ["padded\0\0", "with\0", "zeros\0"],
    ],
)
def test_plain_text_is_not_mistaken_for_something_else(lines, log, intake):
    log.write_bytes(as_bytes(lines))
    assert intake.learn(log) == lines


@pytest.mark.parametrize(("name", "data"), [("a.txt", b""), ("a.csv", b"id,text\n\n")])
def test_a_file_without_records_is_not_skipped_silently(name, data, tmp_path, intake, caplog):
    (path := tmp_path / name).write_bytes(data)
    assert intake.learn(path) == []
    assert f"{name} holds no records" in caplog.text


def test_lines_can_be_taken_as_they_are(log, intake):
    log.write_bytes(CSV)
    assert intake.learn(log, input_format="text") == CSV.decode().splitlines()


def test_bad_lines_are_rejected_with_their_numbers(log, intake):
    lines = numbered(0, 20_000)
    log.write_bytes(b"\xff\xfe bad\n" + as_bytes(lines) + b"x" * 300_000 + b"\n\ncaf\xe9\nlast")
    assert intake.learn(log) == [*lines, "last"]
    assert intake.rejections == [
        (1, "invalid_utf8"),
        (20_002, "too_large"),
        (20_004, "invalid_utf8"),
    ]


def test_every_line_keeps_its_place_for_parsing(log):
    log.write_bytes(b"\na\n \n\xff\nb\n\n")
    assert parsed(log) == ["", "a", " ", "", "b", ""]


def test_bad_rows_cost_only_themselves(tmp_path, intake):
    rows = [
        b"id,text,intent",
        b'1,"two\nlines",a',
        b"2,unquoted, comma,a",
        b"3",
        b'4,"stray quote, unclosed,a',
        b"5,after it,\xff",
        b'6,"quoted",a',
        b"7,\xff,a",
        b'8,"' + b"x" * MAX_RECORD_BYTES + b'",a',
        b'9,"never closed,a',
        b"10,last",
    ]
    (path := tmp_path / "a.csv").write_bytes(b"\n".join(rows))
    assert intake.learn(path) == ["two\nlines", "after it", "quoted", '"never closed', "last"]
    assert intake.rejections == [
        (3, "malformed"),
        (4, "missing_field"),
        (5, "malformed"),
        (8, "invalid_utf8"),
        (9, "too_large"),
    ]


def test_quotes_in_unquoted_tsv_join_no_rows(tmp_path, intake):
    texts = ['"fly to', "rome", 'now"', '"no" he said']
    (path := tmp_path / "a.tsv").write_bytes(as_bytes(f"{t}\tx" for t in ["text", *texts]))
    assert intake.learn(path) == texts


@pytest.mark.parametrize("delimiter", ",;\t")
def test_tables_written_by_the_csv_module_read_back_across_crashes(delimiter, tmp_path, intake):
    rng = random.Random(0)
    texts = ["a" + "".join(rng.choices('ab é,;"\n', k=rng.randrange(40))) for _ in range(12_000)]
    with open(path := tmp_path / "a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    while intake.learn(path, crash_after=1):
        pass
    assert (intake.texts, intake.rejections) == (texts, [])


@pytest.mark.parametrize("name", SAVED)
def test_damaged_files_are_refused_or_read_once(name, tmp_path):
    rng = random.Random(name)
    whole, settings = SAVED[name]
    pieces = [b"", b"\0", b'"', b"\n", b"\r", b",", b"\t", b"\xff", b"[", b"text", b"x" * 70_000]
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(rng.randrange(1, 5)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 9])] = rng.choice([*pieces, rng.randbytes(2)])
        (path := tmp_path / name).write_bytes(data)
        intake = Intake()
        try:
            texts = intake.learn(path, **settings)
        except InputError:
            assert intake.texts == []
            continue
        assert all(len(text.encode()) <= MAX_RECORD_BYTES for text in texts)
        assert "".join(parsed(path, **settings)).split() == "".join(texts).split()
        assert not "".join(intake.learn(path, **settings)).strip()


def test_a_message_with_a_link_in_it_is_one_utterance():
    parts = ["fly to", {"type": "bold", "text": "rome"}]
    assert Picker(Settings()).pick([{"text": parts}, {"text": "stop"}]).texts == [
        "fly to rome",
        "stop",
    ]
