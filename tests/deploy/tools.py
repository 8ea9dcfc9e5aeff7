import shutil
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")
