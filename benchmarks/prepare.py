"""Turn public corpora into the files of a data folder. docs/benchmarks.md lists them.

python -m benchmarks.prepare stream DATA/streams/NAME.txt.gz FILE... [--text-field FIELD]
python -m benchmarks.prepare trees DATA/trees/NAME.mrg.gz FILE...
"""

import argparse
import gzip
from collections import Counter
from pathlib import Path

from ablstream import Settings
from ablstream.abl.treebank import read_treebank
from ablstream.sources.files.file import read_batches
from ablstream.text.tokenizer import Tokenizer


def stream_lines(path, text_field):
    for batch in read_batches(path, Settings(text_field=text_field)):
        yield from (" ".join(words) for words in Tokenizer(mask=False).number(batch.texts) if words)


def tree_lines(path, _):
    for tree in read_treebank(path):
        spans = tree.spans | {(0, len(tree.words))}
        opening, closing = (Counter(span[side] for span in spans) for side in (0, 1))
        words = (w.lower().replace("(", "-lrb-").replace(")", "-rrb-") for w in tree.words)
        yield " ".join(
            f"{'(X ' * opening[n]}(W {'_'.join(word.split())}){')' * closing[n + 1]}"
            for n, word in enumerate(words)
        )


def main():
    readers = {"stream": stream_lines, "trees": tree_lines}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=readers)
    parser.add_argument("output", type=Path)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--text-field")
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(arguments.output, "wt", encoding="utf-8") as output:
        for path in arguments.files:
            lines = readers[arguments.kind](path, arguments.text_field)
            output.writelines(f"{line}\n" for line in lines)


if __name__ == "__main__":
    main()
