"""The cache of machine code, in a copy of the package with three small modules of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ablstream

KERNEL = "from ablstream.arrays import kernel\n{}\n@kernel\ndef {}(n):\n    return {}\n"
# Root can write to any folder, so it gives up that power.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def write_callee(package, result):
    source = KERNEL.format("from ablstream.constant import STEP", "inner", result)
    (package / "callee.py").write_text(source)


@pytest.fixture
def package(tmp_path):
    (package := tmp_path / "ablstream").mkdir()
    source = Path(ablstream.__file__).parent
    for file in (source / "__init__.py", source / "arrays.py", *source.glob("kernel_*.py")):
        shutil.copy(file, package)
    (package / "constant.py").write_text("STEP = 1\n")
    write_callee(package, "n + STEP")
    caller = KERNEL.format("from ablstream.callee import inner", "outer", "inner(n)")
    (package / "caller.py").write_text(caller)
    return package


def run(package, meanwhile="", **variables):
    """The kernel's result, and whether it came from the cache."""
    program = f"from ablstream.caller import outer\n{meanwhile}\n"
    program += "print(outer(10), len(outer._outer.stats.cache_hits))"
    done = subprocess.run(
        [*WITHOUT_PRIVILEGE, sys.executable, "-B", "-c", program],
        cwd=package.parent,
        env={"PATH": os.environ["PATH"], "HOME": str(package), **variables},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result, hits = map(int, done.stdout.split())
    return result, bool(hits)


def test_a_change_to_a_callee_or_a_constant_is_compiled_and_old_files_go(package):
    assert [run(package), run(package)] == [(11, False), (11, True)]
    write_callee(package, "n - STEP")
    assert run(package) == (9, False)
    (package / "constant.py").write_text("STEP = 2\n")
    assert run(package) == (8, False)
    assert len(list(package.rglob("*.nb[ic]"))) == 2
    assert [run(package, NUMBA_BOUNDSCHECK="1"), run(package)] == [(8, False), (8, True)]


def test_a_process_that_began_before_an_upgrade_caches_nothing(package):
    upgrade = "import time; time.sleep(0.05); open('ablstream/constant.py', 'w').write('STEP = 5')"
    assert [run(package, upgrade), run(package)] == [(11, False), (15, False)]


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_read_only_install_runs_and_uses_what_was_cached(package, is_warm):
    chosen = {"NUMBA_CACHE_DIR": str(package / "cache")} if is_warm else {}
    if is_warm:
        run(package, **chosen)
    for path in (files := {package, *package.rglob("*")}):
        path.chmod(0o555)
    assert run(package, **chosen) == (11, is_warm)
    assert {package, *package.rglob("*")} == files
