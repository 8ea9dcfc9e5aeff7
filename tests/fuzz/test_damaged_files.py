"""A damaged file gives a result or one of our errors."""

import csv
import io
import json

import pytest

from ablstream.abl import methods
from ablstream.abl.abl_writer import format_abl
from ablstream.abl.clustering import merge_types
from ablstream.abl.corpus import read_hypotheses
from ablstream.abl.evaluation import Experiment
from ablstream.abl.parses import read_parses
from ablstream.abl.tree import without_punctuation
from ablstream.abl.treebank import read_trees
from ablstream.teach.catalogues import as_catalogue, read_entries
from ablstream.teach.labels import read_labels
from ablstream.text.admission import admit
from ablstream.text.tokenizer import Tokenizer
from tests.fuzz.mutation import fuzz, mutate, mutate_bytes, mutate_file
from tests.sources.harness import Intake
from tests.sources.logs import LOGS, parquet, workbook, zipped

SLOT = {"start": 7, "end": 11, "name": "city", "text": "rome", "value": "FCO"}
ANSWERS = [
    {"text": "fly to rome", "intent": "fly", "slots": [SLOT], "public": True},
    {"text": "café, please", "intent": "order", "slots": []},
]
ENTITY = {"start": 7, "end": 11, "entity": "city", "role": "to", "value": "FCO"}
RASA_JSON = {
    "common_examples": [{"text": "fly to rome", "intent": "fly", "entities": [ENTITY]}],
    "entity_synonyms": [{"value": "FCO", "synonyms": ["roma"]}],
    "lookup_tables": [{"name": "city", "elements": ["lima"]}],
}
RASA = b"""version: "3.1"
nlu:
- intent: fly
  examples: |
    - fly to [rome](city) on [monday](day:mon)
    - to [nyc]{"entity": "city", "role": "to", "value": "new york"}
- intent: order
  examples:
  - text: a [tea][{"entity": "drink"}]
- synonym: new york
  examples: |
    - big apple
- lookup: city
  examples: |
    - lima
"""
ROWS = [["text", "intent", "public"], ["fly to [rome](city)", "fly", "true"], ["a, b", "c", ""]]


def table(rows, **style):
    csv.writer(file := io.StringIO(), **style).writerows(rows)
    return file.getvalue().encode()


LABELS = {
    "a.jsonl": "\n".join(map(json.dumps, ANSWERS)).encode(),
    "a.json": json.dumps(ANSWERS).encode(),
    "rasa.json": json.dumps({"rasa_nlu_data": RASA_JSON}, indent=1).encode(),
    "nlu.yml": RASA,
    "a.csv": table(ROWS),
    "a.tsv": table([["text", "intent", "slots"], ["fly to rome", "fly", json.dumps([SLOT])]]),
    "a.xlsx": workbook(Sheet=ROWS),
    "a.parquet": parquet(ANSWERS),
    "a.zip": zipped({"data/nlu.yml": RASA, "a.csv": table(ROWS)}),
}
PENN = (
    b"( (S (NP-SBJ (DT the) (NN cat)) (VP (VBD sat) (NP (-NONE- *T*))) (. .)))\n(S (A a) (B b))\n"
)
CONLLU = "# text = the cat sat\n1-2\tthecat" + "\t_" * 8 + "\n"
CONLLU += "".join(
    f"{number}\t{word}\t_\t{tag}\t_\t_\t{head}\tdep\t_\t_\n"
    for number, (word, tag, head) in enumerate(
        [("the", "DET", 2), ("cat", "NOUN", 3), ("sat", "VERB", 0), (".", "PUNCT", 3)], 1
    )
)
ABL = (
    b"# note\nthe cat sat @@@ (0,2,[1,2])(1,3,[3])(0,3,[0])\na b @@@ (0,1,[2])(1,1,[4])(0,2,[0])\n"
)
PARSES = (
    b'{"words": ["the", "cat", "sat"], "brackets": [[0, 2]]}\n{"words": ["a", "b"], "brackets": []}'
)


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def test_logs(saved):
    def attempt(rng):
        name, log = rng.choice([*LOGS.items()])
        path, intake = saved(rng.choice([name, "log"]), mutate_file(log.data, rng)), Intake()
        intake.learn(path, **log.options)
        for batch in intake.batches:
            admit(batch, Tokenizer())
        assert not intake.learn(path, **log.options), f"{name} counts twice"

    fuzz(attempt, 100)


def test_labels(saved):
    def attempt(rng):
        name, data = rng.choice([*LABELS.items()])
        damaged = mutate_file(data, rng)
        given = rng.choice([saved(name, damaged), damaged])
        if rng.random() < 0.1:
            given = [*ANSWERS[1:], mutate(ANSWERS[0], rng)]
        for row in read_labels(given, Tokenizer(), distinct=True, report=len).rows:
            assert all(0 <= s["start"] < s["end"] <= len(row["text"]) for s in row.get("slots", ()))
            json.dumps(row, ensure_ascii=False).encode()

    fuzz(attempt, 200)


def test_tables_of_values(saved):
    rows = [
        ["city", "also", "more"],
        ["FCO", "rome|roma", "the city"],
        ["Washington, D.C.", "", ""],
    ]
    tables = [table(rows), table(rows, delimiter="\t"), workbook(Sheet=rows), b"city\nlima\n"]
    tables += [table(rows).decode().encode("utf-16"), zipped({"a.csv": table(rows)})]

    def attempt(rng):
        path = saved("values", mutate_bytes(rng.choice(tables), rng))
        catalogue = as_catalogue("city", read_entries(path, report=len), Tokenizer(), len)
        json.dumps(catalogue, ensure_ascii=False).encode()

    fuzz(attempt, 100)


def test_treebanks(saved):
    def attempt(rng):
        data = mutate_bytes(rng.choice([PENN, CONLLU.encode()]), rng)
        Experiment(without_punctuation(read_trees(saved("trees", data)))).baselines()

    fuzz(attempt, 100)


def test_brackets_to_score(saved):
    trees = read_trees(saved("trees", PENN))

    def attempt(rng):
        path = saved("brackets", mutate_file(rng.choice([PENN, ABL, PARSES]), rng))
        Experiment(without_punctuation(trees)).given("brackets", read_parses(path, trees))

    fuzz(attempt, 100)


def test_hypotheses(saved):
    def attempt(rng):
        corpus, _ = read_hypotheses(str(saved("hypotheses", mutate_bytes(ABL, rng))))
        method = rng.choice(["first", "leaf", "branch"])
        list(map(format_abl, methods.select(list(merge_types(corpus)), method)))

    fuzz(attempt, 100)
