"""The real command, in processes of its own."""

import json
import re
import subprocess
import sys
import tempfile
import time

import httpx

ABLSTREAM = [sys.executable, "-m", "ablstream"]
PATIENCE = 240  # seconds; the first run ever compiles


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def ablstream(*arguments, check=True, **options):
    command = [*ABLSTREAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


def stored_status(state):
    return json.loads(ablstream("status", "--json", "--state", state).stdout)


class Daemon:
    """`ablstream run` on a free port. Leaving the block kills it."""

    opening = ("run", "--state")

    def __init__(self, state, *arguments, command=ABLSTREAM, launch=subprocess.Popen, **options):
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        arguments = [*self.opening, state, "--listen", "127.0.0.1:0", *arguments]
        self.process = launch([*command, *map(str, arguments)], stderr=self._log, **options)
        self.url = self.wait_for(lambda: re.search(r"Listening on (\S+)\n", self.log))[1]
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        with open(self._log.name) as file:
            return file.read()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def status(self):
        return self.http.get("/v1/status").raise_for_status().json()

    def wait_for(self, condition):
        def holds():
            alive = self.process.poll() is None
            result = condition()
            assert result or alive, self.log
            return result

        return wait_until(holds)

    def wait_for_status(self, **wanted):
        def reached():
            status = self.status()
            return status if wanted.items() <= status.items() else None

        return self.wait_for(reached)


class Replica(Daemon):
    """`ablstream serve`, with a snapshot's source in place of a state."""

    opening = ("serve", "--snapshot")
