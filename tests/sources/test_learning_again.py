import gzip
import random
import threading

import msgpack
import pytest

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.files import ledger
from ablstream.sources.files.file import FileSource
from tests.sources.harness import append, as_bytes, numbered


@pytest.mark.parametrize("count", [1, 5, 20_000])
@pytest.mark.parametrize("save", [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_a_grown_file_adds_only_what_is_new_under_any_name(count, save, log, intake):
    log.write_bytes(as_bytes(numbered(0, count)))
    intake.learn(log)
    assert intake.learn(log) == []
    (copy := log.with_name("copy")).write_bytes(save(as_bytes(numbered(0, count + 3))))
    assert intake.learn(copy) == numbered(count, count + 3)
    assert intake.learn(log) == intake.learn(copy) == []
    assert len(intake.positions) == 1


@pytest.mark.parametrize("start", [b"", b"first\n"])
@pytest.mark.parametrize(
    ("more", "new"),
    [(b"", []), (b"\n", []), (b"\r\nnext", ["next"]), (b"me\nnext\n", ["to rome", "next"])],
)
def test_a_last_line_without_its_end(start, more, new, log, intake):
    log.write_bytes(start + b"to ro")
    assert intake.learn(log)[-1] == "to ro"
    append(log, more)
    assert intake.learn(log) == new
    assert intake.learn(log) == []


def test_losing_the_last_line_end_changes_nothing(log, intake):
    log.write_bytes(b"a\nb\n")
    intake.learn(log)
    log.write_bytes(b"a\nb")
    assert intake.learn(log) == []


@pytest.mark.parametrize("count", [4, 30, 20_000])
@pytest.mark.parametrize("place", [0, 0.3, 0.5, 0.99])
@pytest.mark.parametrize("replacement", [[], ["changed"], ["two", "lines"]])
def test_an_edited_file_is_refused(count, place, replacement, log, intake):
    lines = numbered(0, count)
    log.write_bytes(as_bytes(lines))
    intake.learn(log)
    at = int(place * count)
    lines[at : at + 1] = replacement
    log.write_bytes(as_bytes([*lines, "new"]))
    with pytest.raises(SourceError, match=f"app.log was edited .* {count:,} records"):
        intake.learn(log)
    assert len(intake.texts) == count


def test_a_shortened_copy_is_refused(log, intake):
    log.write_bytes(as_bytes(numbered(0, 100)))
    intake.learn(log)
    (copy := log.with_name("copy")).write_bytes(as_bytes(numbered(0, 5)))
    with pytest.raises(SourceError, match="shortened"):
        intake.learn(copy)


@pytest.mark.parametrize("banner", [[], ["hello"], ["# export", "# of utterances", "hello"]])
def test_other_content_is_a_new_file_even_after_the_same_start(banner, log, intake):
    for start in range(0, 50, 10):
        lines = banner + numbered(start, start + 10)
        log.write_bytes(as_bytes(lines))
        assert intake.learn(log) == lines


def test_days_of_the_same_few_utterances_are_different_files(log, intake):
    rng = random.Random(0)
    for _ in range(40):
        lines = rng.choices(["yes", "no", "stop", "play", "next"], k=300)
        log.write_bytes(as_bytes(lines))
        assert intake.learn(log) == lines


def test_a_table_is_known_by_its_rows_and_the_column_read(tmp_path, intake):
    path = tmp_path / "a.csv"
    path.write_text("text,reply\n")
    assert intake.learn(path) == []
    path.write_text("Monday's export\ntext,reply\nhi,hello\n")
    assert intake.learn(path) == ["hi"]
    path.write_text("Tuesday's export\ntext,reply\nhi,hello\nbye,see you\n")
    assert intake.learn(path) == ["bye"]
    assert intake.learn(path, text_field="reply") == ["hello", "see you"]
    path.write_text("text,reply\nother,rows\n")
    assert intake.learn(path) == ["other"]


def test_crashes_midway_lose_and_repeat_nothing(log, intake):
    lines = numbered(0, 40_000)
    log.write_bytes(as_bytes(lines) + b"\xff\n")
    while intake.learn(log, crash_after=1):
        pass
    assert (intake.texts, intake.rejections) == (lines, [(40_001, "invalid_utf8")])


def test_positions_hold_neither_text_nor_names(tmp_path, intake):
    (path := tmp_path / "private.csv").write_text("private\nprivate words\n")
    assert intake.learn(path, text_field="private") == ["private words"]
    assert b"private" not in msgpack.packb(intake.positions)


def test_positions_stay_bounded_and_keep_a_followed_file(log, intake, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_MARKS", 5)
    log.write_bytes(b"followed\n")
    with intake.follow(log):
        pass
    for line in numbered(0, 20):
        (path := log.with_name(line)).write_text(f"{line}\n")
        intake.learn(path)
    assert len(intake.positions) == 5
    assert intake.learn(log) == intake.learn(path) == []


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_lag_falls_from_the_size_on_disk_to_zero(save, log):
    log.write_bytes(save(as_bytes(numbered(0, 150_000))))
    source = FileSource(log, Settings(), follow=False)
    lags = [source.lag, *(source.lag for _ in source.batches({}, threading.Event()))]
    assert lags == sorted(lags, reverse=True)
    assert (lags[0], lags[-1]) == (log.stat().st_size, 0)
    assert len(set(lags)) > 3


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "directory")])
def test_what_cannot_be_opened_is_named(name, cause, tmp_path, intake):
    with pytest.raises(InputError, match=cause):
        intake.learn(tmp_path / name)
