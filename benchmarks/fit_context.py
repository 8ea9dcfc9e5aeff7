"""Fit the weights of the `context` selector, and write them into the package.

python -m benchmarks.fit_context DATA

DATA holds trees/{atis,atis_tr,de,ewt,fr,gum,ko}.mrg.gz and streams/{dialog,prose}.txt.gz.
"""

import argparse
from pathlib import Path

import orjson

from ablstream.brackets.stored import WEIGHTS_FILE, encode_weights
from benchmarks.context.training import fit, read_lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    weights = fit(read_lessons(parser.parse_args().data))
    content = orjson.dumps(encode_weights(weights), option=orjson.OPT_APPEND_NEWLINE)
    Path(str(WEIGHTS_FILE)).write_bytes(content)
    print(f"Wrote {sum(matrix.size for matrix in weights):,} weights to {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
