"""Score intents and slots on a corpus that no constant was tuned to. Rewrites docs/teaching.md.

pip download --no-deps mindmeld==4.6.2
python -m benchmarks.held_out mindmeld-4.6.2-py2.py3-none-any.whl
"""

import random
import re
import sys
from zipfile import ZipFile

from benchmarks import teaching
from benchmarks.dialog_scores import Corpus, Utterance, intent_accuracy, texts
from benchmarks.intents import snapshots
from benchmarks.pages import fill, table

_FILE = re.compile(r"mindmeld/kwik_e_mart/domains/\w+/(\w+)/(?:train|test)\.txt")
_PIECE = re.compile(r"\{([^{}|]*)\|(\w+)[^{}]*\}|([^{}]+)")


def read_answers(wheel):
    """Each different utterance, in lower case and without punctuation like the other corpora."""
    answers = {}
    with ZipFile(wheel) as files:
        for file in filter(None, map(_FILE.fullmatch, sorted(files.namelist()))):
            for line in files.read(file[0]).decode().lower().splitlines():
                words, spans = [], []
                for value, slot, plain in _PIECE.findall(line):
                    some = re.findall(r"\w+(?:['.:]\w+)*", value or plain)
                    spans += [(len(words), len(words) + len(some), slot)] * bool(slot and some)
                    words += some
                if text := " ".join(words):
                    answers[text] = teaching.as_answer(text, file[1], spans)
    return random.Random(0).sample(list(answers.values()), len(answers))


def main():
    answers = read_answers(sys.argv[1])
    test, stream = answers[: len(answers) // 4], answers[len(answers) // 4 :]
    parts = ([Utterance(a["text"], a["intent"], {}) for a in part] for part in (stream, test))
    corpus = Corpus("kwik_e_mart", *parts)
    [snapshot] = snapshots([texts(corpus.stream)])
    title = f"No answers, with its {len(snapshot.grammar.intents)} intents named"
    rows = [[title, f"{intent_accuracy(snapshot, corpus):.1f}", "", ""]]
    for title, results in (
        ("{} answers", teaching.taught(stream, test, (50, 200))),
        ("Baseline, {} random labels", teaching.baseline(stream, test, (50, 200, len(stream)))),
    ):
        for count, scores in results:
            rows.append([title.format(count), *(f"{scores[k]:.1f}" for k in teaching.FIGURES)])
    header = [f"On {len(test)} new utterances", *teaching.FIGURES.values()]
    fill("teaching.md", held_out=table(header, rows))


if __name__ == "__main__":
    main()
