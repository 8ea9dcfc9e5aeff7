"""The real command without its start-up: in this process, or forked from a warm one."""

import json
import multiprocessing
import os
from functools import partial

from click.testing import CliRunner

from ablstream.cli.main import main
from tests import processes

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.preload"])


def ablstream(*arguments, check=True, **options):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert not (check and done.exit_code), done.stderr
    return done


def stored_status(state):
    return json.loads(ablstream("status", "--json", "--state", state).stdout)


def _run(arguments, log, patch):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    exec(patch, {})
    main(arguments)


class Forked:
    """As much of `subprocess.Popen` as tests use. `patch` is code that runs before the command."""

    def __init__(self, arguments, stderr, patch=""):
        process = _context.Process(target=_run, args=(arguments, stderr.name, patch))
        process.start()
        self._process = process
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds=None):
        self._process.join(seconds)
        return self.poll()


Daemon = partial(processes.Daemon, command=[], launch=Forked)
