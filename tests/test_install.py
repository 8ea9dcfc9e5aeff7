import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
    subprocess.run([*install, site := tmp_path / "site", ROOT], check=True)

    def files(package):
        found = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(package) for path in found if path.is_file()}

    assert files(site / "ablstream") == files(ROOT / "ablstream")
    done = subprocess.run(
        [site / "bin" / "ablstream", "demo"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Compiling") == 1
    assert "synthetic" in done.stdout and "book_flight" in done.stdout
