"""Write measured figures into the docs, between `<!-- name -->` and `<!-- end -->`."""

import os
import platform
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header, rows):
    """Markdown, with every column but the first aligned right."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    processor = model[1] if model else platform.machine()
    return f"{cores} cores of {processor}, Python {platform.python_version()}"


def fill(page, **blocks):
    text = (DOCS / page).read_text("utf-8")
    for name, block in blocks.items():
        before, marker, rest = text.partition(f"<!-- {name} -->\n")
        text = f"{before}{marker}\n{block}\n\n{rest[rest.index('<!-- end -->') :]}"
        print(block, flush=True)
    (DOCS / page).write_text(text, "utf-8")
