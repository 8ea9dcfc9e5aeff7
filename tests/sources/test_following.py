import gzip
import os
import random
import shutil
import time
from itertools import count, islice

import pytest

from ablstream.errors import InputError, SourceError
from ablstream.sources.files import file, follow
from ablstream.sources.files.rotation import neighbours
from tests.processes import wait_until
from tests.sources.harness import append, as_bytes, numbered


def shift(log):
    """Make room for app.log.1, as logrotate does."""
    rotated = {int(path.name.split(".")[2]): path for path in log.parent.glob(f"{log.name}.*")}
    for number, path in sorted(rotated.items(), reverse=True):
        path.rename(path.with_name(path.name.replace(f".{number}", f".{number + 1}")))
    time.sleep(0.012)  # file times move in ticks of up to 10 ms
    return log.with_name(f"{log.name}.1")


def rename(log):
    log.rename(shift(log))
    log.touch()


def copy_truncate(log):
    shutil.copy(log, shift(log))
    os.truncate(log, 0)


def compress(log):
    packed = shift(log).with_suffix(".1.gz")
    packed.write_bytes(gzip.compress(log.read_bytes()))
    shutil.copystat(log, packed)
    log.unlink()
    log.touch()


ROTATIONS = [rename, copy_truncate, compress]


def test_waits_for_the_file_and_for_the_end_of_a_line(log, intake, caplog):
    with intake.follow(log) as following:
        assert (caplog.text.count("does not exist"), following.source.problem) == (1, None)
        for piece, texts in [(b"caf\xc3", []), (b"\xa9\r", []), (b"\nto ro", ["café"])]:
            append(log, piece)
            following.settle()
            assert (intake.texts, following.source.problem) == (texts, None)
    append(log, b"me\n")
    with intake.follow(log) as following:
        assert (intake.texts, following.source.lag) == (["café", "to rome"], 0)


def test_a_bad_first_line_is_only_rejected(log, intake):
    log.write_bytes(b"\xff\xfe\x00\n")
    with intake.follow(log) as following:
        append(log, b"good\n")
        following.settle()
    assert (intake.texts, intake.rejections) == (["good"], [(1, "invalid_utf8")])


def test_a_burst_of_bad_lines_is_not_taken_for_another_encoding(log, intake):
    log.write_bytes(b"".join(b"\xff bad %d\ncaf\xe9\n" % n for n in range(50)) + b"good\n")
    with intake.follow(log):
        assert (intake.texts, len(intake.rejections)) == (["good"], 100)


@pytest.mark.parametrize("rotate", ROTATIONS)
@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize("running", [True, False])
def test_unread_lines_are_found_after_rotation(rotate, times, running, log, intake):
    def write_and_rotate():
        for start in range(10, 10 + 10 * times, 10):
            append(log, numbered(start, start + 10))
            rotate(log)
        append(log, numbered(10 + 10 * times, 50))

    log.with_name("app.log.1").write_text("from before the daemon\n")
    time.sleep(0.012)
    append(log, numbered(0, 10))
    with intake.follow(log) as following:
        if running:
            with following.busy:
                write_and_rotate()
            following.settle()
            assert intake.texts == numbered(0, 50)
    if not running:
        write_and_rotate()
    for _ in range(2):
        with intake.follow(log):
            assert intake.texts == numbered(0, 50)
    assert intake.learn(log) == []


@pytest.mark.parametrize("rotate", [rename, copy_truncate])
def test_a_new_log_counts_even_if_it_repeats_the_old_one(rotate, log, intake):
    append(log, ["yes"] * 30)
    with intake.follow(log) as following:
        with following.busy:
            rotate(log)
        following.settle()
        append(log, ["yes"] * 40)
        following.settle()
    with intake.follow(log):
        assert len(intake.texts) == 70


def test_rotation_in_the_middle_of_the_search(log, intake, monkeypatch):
    append(log, ["a"])
    with intake.follow(log):
        pass
    for line in "bcd":
        append(log, [line])
        rename(log)
    pending = [rename]

    def list_then_rotate(path):
        files = neighbours(path)
        while pending:
            pending.pop()(log)
        return files

    monkeypatch.setattr(follow, "neighbours", list_then_rotate)
    with intake.follow(log):
        assert intake.texts == list("abcd")


def test_a_renamed_file_is_read_until_its_writer_leaves(log, intake, monkeypatch):
    monkeypatch.setattr(follow, "LAST_LINE_SECONDS", 0.05)
    with open(log, "ab", buffering=0) as writer, intake.follow(log) as following:
        writer.write(b"first\n")
        rename(log)
        append(log, b"new\n")
        following.settle()
        writer.write(b"late\nunended")
        wait_until(lambda: len(intake.texts) == 4)
    assert intake.texts == ["first", "new", "late", "unended"]


def test_truncation_under_a_writer_that_keeps_its_offset(log, intake):
    with open(log, "wb", buffering=0) as writer, intake.follow(log) as following:
        writer.write(as_bytes(numbered(0, 20_000)))
        following.settle()
        with following.busy:
            os.truncate(log, 0)
            writer.write(b"after\n")
        following.settle()
    assert intake.texts == [*numbered(0, 20_000), "after"]


@pytest.mark.parametrize("how", ["in place", "replaced", "with a backup"])
def test_saving_a_file_again_repeats_nothing(how, log, intake):
    append(log, numbered(0, 20))
    with intake.follow(log) as following:
        with following.busy:
            if how == "with a backup":
                log.rename(log.with_name("app.log~"))
            target = log.with_name("draft") if how == "replaced" else log
            target.write_bytes(as_bytes(numbered(0, 25)).replace(b"\n", b"\r\n"))
            target.rename(log)
        following.settle()
    assert intake.texts == numbered(0, 25)


def test_an_edited_file_waits_while_running_and_is_refused_at_the_start(log, intake, monkeypatch):
    monkeypatch.setattr(file, "RETRY_SECONDS", 0)
    append(log, numbered(0, 40))
    with intake.follow(log) as following:
        with following.busy:
            log.write_bytes(as_bytes(numbered(0, 20) + numbered(21, 45)))
        assert "was edited" in following.settle().source.problem
    with pytest.raises(SourceError, match="was edited"), intake.follow(log):
        pass
    assert intake.texts == numbered(0, 40)


def test_a_daemon_outlives_a_file_that_it_cannot_read(tmp_path, intake, monkeypatch):
    monkeypatch.setattr(file, "RETRY_SECONDS", 0)
    path = tmp_path / "a.csv"
    with intake.follow(path) as following:
        append(path, b"private words\n")
        problem = following.settle().source.problem
        assert "--text-field" in problem and "private" not in problem
        append(path, b'id,text\n1,"two\n')
        assert following.settle().source.problem is None
        append(path, b'lines"\n')
        following.settle()
    assert intake.texts == ["two\nlines"]


def test_a_wrong_file_at_the_start_is_an_error(log, intake):
    log.write_text("[09:15] hello\n")
    with pytest.raises(InputError, match="--line-pattern"), intake.follow(log):
        pass


def test_a_folder_is_an_error_at_the_start_and_waited_out_later(log, intake, monkeypatch):
    monkeypatch.setattr(file, "RETRY_SECONDS", 0)
    with pytest.raises(InputError, match="directory"), intake.follow(log.parent):
        pass
    with intake.follow(log) as following:
        log.mkdir()
        assert "directory" in following.settle().source.problem
        log.rmdir()
        append(log, ["hello"])
        assert (following.settle().source.problem, intake.texts) == (None, ["hello"])


def test_run_and_learn_go_on_from_each_other(log, intake):
    log.write_bytes(b"a\nb")
    intake.learn(log)
    with intake.follow(log) as following:
        append(log, b"\nc\n")
        following.settle()
    append(log, b"d\n")
    assert intake.learn(log) == ["d"]
    append(moved := log.rename(log.with_name("moved")), b"e\n")
    with intake.follow(moved):
        assert intake.texts == list("abcde")
    assert intake.learn(moved) == []


def test_two_followed_files_that_begin_alike_stay_apart(log, intake):
    other = log.with_name("app2.log")
    both = (str(log), str(other))
    append(log, b"hello\n")
    append(other, b"hello\nthere\n")
    with intake.follow(log, source=both), intake.follow(other, source=both):
        pass
    append(log, b"there\n")
    with intake.follow(log, source=both), intake.follow(other, source=both):
        assert sorted(intake.texts) == ["hello", "hello", "there", "there"]


def test_a_growing_gzip_file(log, intake):
    with gzip.open(log, "wb") as writer, intake.follow(log) as following:
        writer.write(b"a\nb")
        writer.flush()
        following.settle()
        assert intake.texts == ["a"]
        writer.write(b"\n")
    append(log, gzip.compress(b"c\n"))
    with intake.follow(log):
        assert intake.texts == ["a", "b", "c"]


def test_a_link_that_moves_to_each_new_log(log, intake):
    def point_at(name, lines):
        append(log.with_name(name), lines)
        log.with_name("link").symlink_to(name)
        log.with_name("link").rename(log)

    point_at("monday", ["a"])
    with intake.follow(log) as following:
        point_at("tuesday", ["b"])
        following.settle()
    append(log, ["c"])
    point_at("wednesday", ["d"])
    with intake.follow(log):
        assert intake.texts == list("abcd")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 8))))
def test_random_writes_rotations_and_restarts_count_each_line_once(seed, log, intake):
    rng, numbers, written = random.Random(seed), count(), []

    def act(most):
        for _ in range(rng.randrange(most)):
            if rng.random() < 0.4:
                rng.choice(ROTATIONS)(log)
            else:
                lines = [f"line {n}" for n in islice(numbers, rng.choice([1, 2, 100]))]
                written.extend(lines)
                append(log, lines)

    append(log, ["start"])
    for _ in range(5):
        with intake.follow(log) as following:
            for _ in range(3):
                with following.busy:
                    act(4)
                time.sleep(rng.random() / 200)
        act(5)
    with intake.follow(log):
        assert sorted(intake.texts) == sorted(["start", *written])
