import gzip
import os
import subprocess
import sys
import threading

import pytest

from ablstream import Settings
from ablstream.errors import InputError
from ablstream.sources.files.file import FileSource
from tests.sources.harness import append, as_bytes, numbered

ECHO_STDIN = """
import signal, threading
from ablstream.config import Settings
from ablstream.sources.files.file import FileSource

stop = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stop.set())
for batch in FileSource("-", Settings(), follow=True).batches({}, stop):
    print(*batch.texts, sep="\\n", flush=True)
"""


@pytest.fixture
def pipe():
    """A path as process substitution gives it, and the other end."""
    reading, writing = os.pipe()
    with open(reading, "rb"), open(writing, "wb", buffering=0) as writer:
        yield f"/dev/fd/{reading}", writer


@pytest.mark.parametrize(("ending", "rest"), [("stop", b""), ("close", b"half\n")])
def test_stdin_hands_over_lines_as_they_arrive(ending, rest):
    command = [sys.executable, "-c", ECHO_STDIN]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(b"first\nhalf")
        child.stdin.flush()
        assert child.stdout.readline() == b"first\n"
        child.terminate() if ending == "stop" else child.stdin.close()
        assert child.wait(10) == 0
        assert child.stdout.read() == rest


def test_process_substitution_is_read_to_its_end(pipe, intake):
    path, writer = pipe
    writer.write(gzip.compress(as_bytes(numbered(0, 9000))))
    writer.close()
    with intake.follow(path):
        assert (intake.texts, intake.positions) == (numbered(0, 9000), {})


def test_a_named_pipe_outlives_its_writers(log, intake):
    os.mkfifo(log)
    threading.Thread(target=append, args=(log, b"A title\n")).start()
    with intake.follow(log, input_format="csv") as following:
        for piece in (b"id,text\n1,a\n", b"id,text\n2,b\n"):
            append(log, piece)
            following.settle()
    assert intake.texts == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"fly to rome\n" * 20_000 + "vol à orléans\n".encode("cp1252") * 9000, "--encoding"),
        (gzip.compress(as_bytes(numbered(0, 50_000)))[:-9], "cut short"),
    ],
    ids=["encoding", "damage"],
)
def test_learn_takes_nothing_of_a_pipe_that_fails_further_on(pipe, content, cause):
    path, writer = pipe
    threading.Thread(target=lambda: (writer.write(content), writer.close())).start()
    with pytest.raises(InputError, match=cause):
        next(FileSource(path, Settings(), follow=False).batches({}, threading.Event()))
