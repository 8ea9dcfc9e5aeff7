import os
import shutil
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


def tool(name, required_in_ci=True):
    give_up = pytest.fail if required_in_ci and os.environ.get("CI") == "true" else pytest.skip
    return shutil.which(name) or give_up(f"needs {name}")
