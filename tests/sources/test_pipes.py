import gzip
import os
import subprocess
import sys
import threading

import pytest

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
