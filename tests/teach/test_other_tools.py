"""Labels as other tools and spreadsheets save them."""

import json

import pytest

from ablstream.errors import InputError
from ablstream.learn.answers import written_out
from ablstream.teach.files import gather
from ablstream.teach.labels import read_labels
from ablstream.text.tokenizer import Tokenizer
from tests.sources.logs import parquet, workbook, zipped

ROME, HI = "to Rome now", "hi, there"
EXPECTED = [
    {"text": ROME, "intent": "fly", "slots": [{"start": 3, "end": 7, "name": "city"}]},
    {"text": HI, "intent": "greet", "slots": []},
]
SHEET = [["Utterance", "Intent"], ["to [Rome](city) now", "fly"], [HI, "greet"]]
SPAN = {"start": 3, "end": 7}
STUDIO = SPAN | {"text": "Rome", "labels": ["city"]}


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def task(text, *values):
    return {"data": {"text": text}, "annotations": [{"result": [{"value": v} for v in values]}]}


FILES = {
    "markup.csv": 'text,intent\nto [Rome](city) now,fly\n"hi, there",greet\n',
    "excel.csv": "\ufeffMay\r\n\r\nQuery;Label\r\nto [Rome](city) now; fly\r\n;\r\nhi, there;greet",
    "pandas.tsv": f"\ttext\tclass\tentities\n0\t{ROME}\tfly\t[(3, 7, 'city')]\n1\t{HI}\tgreet\t[]",
    "book.xlsx": workbook(Notes=[["by Friday"]], Labels=SHEET),
    "rows.parquet": parquet(
        [
            {"text": ROME, "label": 0, "label_text": "fly", "spans": [SPAN | {"label": "city"}]},
            {"text": HI, "label": 1, "label_text": "greet", "spans": []},
        ]
    ),
    "doccano.zip": zipped(
        {
            "all.jsonl": lines(
                {"id": 1, "text": ROME, "cats": ["fly"], "entities": [[3, 7, "city"]]},
                {"id": 2, "text": HI, "cats": ["greet"], "entities": []},
                {"id": 3, "text": "not yet labelled", "cats": [], "entities": []},
            )
        }
    ),
    "offsets.jsonl": lines(
        {
            "text": ROME,
            "label": "fly",
            "entities": [{"start_offset": 3, "end_offset": 7, "label": "city"}],
        },
        {"text": HI, "label": "greet", "entities": []},
    ),
    "spacy.json": json.dumps(
        [
            [ROME, {"entities": [[3, 7, "city"]], "cats": {"fly": 1.0, "greet": 0.0}}],
            [HI, {"entities": [], "cats": {"fly": 0.0, "greet": 1.0}}],
        ]
    ),
    "studio.json": json.dumps(
        [task(ROME, STUDIO, {"choices": ["fly"]}), task(HI, {"choices": ["greet"]}), task("later")]
    ),
    "studio-min.json": json.dumps(
        [
            {"text": ROME, "intent": "fly", "label": [STUDIO]},
            {"text": HI, "intent": "greet", "label": []},
        ],
        indent=1,
    ),
    "rasa.json": json.dumps(
        {
            "rasa_nlu_data": {
                "common_examples": [
                    {"text": ROME, "intent": "fly", "entities": [SPAN | {"entity": "city"}]},
                    {"text": HI, "intent": "greet", "entities": []},
                ]
            }
        },
        indent=2,
    ),
    "old.md": "# Bot\n## intent: fly\n- to [Rome](city) now <!-- a\n- b -->\n\n"
    "## intent:greet\n* hi, there",
    "columns.json": json.dumps({"text": ["to [Rome](city) now", HI], "label": ["fly", "greet"]}),
    "massive.jsonl": lines(
        {"utt": ROME, "annot_utt": "to [city : Rome] now", "intent": "fly"},
        {"utt": HI, "annot_utt": HI, "intent": "greet"},
    ),
    "unplaced.jsonl": lines(
        {"text": ROME, "intent": "fly", "slots": {"city": "Rome"}},
        {"text": HI, "intent": "greet", "entities": {}},
        {"text": "not yet labelled"},
    ),
    "unplaced.csv": f"User Query,Intent Label,entities\n{ROME},fly,{{'city': 'Rome'}}\n"
    f'"{HI}",greet,{{}}',
    "named.json": json.dumps(
        {
            "intents": [
                {"name": "fly", "examples": ["to [Rome](city) now"]},
                {"name": "greet", "examples": [HI]},
            ]
        }
    ),
    "listed.json": json.dumps({"answers": EXPECTED}).encode("utf-16"),
}
PROJECT = {
    "nlu/fly.yml": """\
nlu:
- intent: fly
  examples: |
    - to [NYC]{"entity": "city", "role": "to", "value": "new york"}
    - from [Roma](city:rome) at [5](hour)[pm](half)
    - [Mira](name)'s flight
    - :)
- intent: later
  examples: |
- synonym: new york
  examples: |
    - big apple
- synonym: large
  examples: |
    - big
- regex: code
  examples: |
    - [a-z]{3}
- lookup: dish
  examples: data/dishes.txt
""",
    "nlu/greet.yaml": "nlu:\n- intent: greet\n  examples: |\n    - hey\n    - To nyc!\n",
    "nlu/lookups/city.yml": "nlu:\n- lookup: city\n  examples: |\n    - Oslo\n    - nyc\n",
    "nlu/lookups/city.txt": "Oslo\r\n\r\nSan José\r\n",
    "nlu/notes.txt": "Lima\n",
    "stories.yml": "stories:\n- story: fly\n  steps:\n  - intent: fly\n",
    "responses.yml": "responses:\n  utter_greet:\n  - text: Hello\n",
    "titles.csv": "intent,button\nfly,Book a flight\n",
    ".cache/old.yml": "[",
}


def read(folder, files, **options):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    notes = []
    paths = folder if len(files) > 1 else path
    labels = read_labels(paths, Tokenizer(), distinct=True, report=notes.append, **options)
    return written_out(labels.rows), labels.values, "\n".join(notes).replace(f"{folder}/", "")


@pytest.mark.parametrize("name", FILES)
def test_each_gives_the_same_answers(name, tmp_path):
    assert read(tmp_path, {name: FILES[name]})[0] == EXPECTED


@pytest.mark.parametrize("name", [name for name in FILES if isinstance(FILES[name], str)])
def test_so_does_its_content_without_a_name(name):
    assert written_out(read_labels(FILES[name], Tokenizer()).rows) == EXPECTED


@pytest.mark.parametrize(
    ("column", "cell"),
    [("patterns", "hi; good day"), ("Utterances", "hi|good day|"), ("text", "['hi', 'good day']")],
)
def test_a_cell_may_hold_several_examples(column, cell):
    notes, sheet = [], f'tag,{column},responses\ngreet,"{cell}",Hello; friend\n'
    rows = read_labels(sheet, Tokenizer(), report=notes.append).rows
    assert written_out(rows) == [{"text": text, "intent": "greet"} for text in ("hi", "good day")]
    assert notes == ["Cells split into several examples: 1 (row 2)."]
    assert len(read_labels("tag,pattern\ngreet,hi; good day\n", Tokenizer()).rows) == 1


def test_a_file_of_intents_alone_says_nothing_of_slots(tmp_path):
    files = {
        "a.csv": "text,label\nsee [this](https://example.org),3\n",
        "b.json": '{"intents": [{"tag": "greet", "patterns": ["hi"], "responses": ["Hello"]}]}',
        "c.csv": FILES["markup.csv"],
    }
    rows, _, notes = read(tmp_path, files)
    alone = [{"text": "see [this](<url>", "intent": "3"}, {"text": "hi", "intent": "greet"}]
    assert rows == alone + EXPECTED
    assert notes == "Examples whose personal details were masked: 1 (a.csv: row 2)."


def test_a_rasa_project_with_all_that_is_skipped_or_changed(tmp_path):
    rows, values, notes = read(tmp_path, PROJECT)
    assert [(row["text"], row["intent"], len(row.get("slots", "unsaid"))) for row in rows] == [
        ("to NYC", "fly", 1),
        ("from Roma at 5pm", "fly", len("unsaid")),
        ("Mira's flight", "fly", 1),
        ("hey", "greet", 0),
    ]
    listed = {"Oslo": [], "San José": []}
    assert values == {"city": {"new york": ["NYC", "big apple"], "rome": ["Roma"], **listed}}
    for said in (
        "shares one: 1 (nlu/fly.yml: line 5)",
        "have no word: 1 (nlu/fly.yml: line 7)",
        "no examples: 1 (nlu/fly.yml: line 8)",
        "no slot has their value: 1 (nlu/fly.yml: line 15)",
        'start with "- ": 1 (nlu/fly.yml: line 20)',
        "Regexes left out: 1 (nlu/fly.yml: line 16)",
        "another intent: 1 (nlu/greet.yaml: line 5, after nlu/fly.yml: line 4)",
        ": 1 (nlu/notes.txt)",
        ": 2 (responses.yml; stories.yml)",
        ": 1 (titles.csv)",
    ):
        assert said in notes
    assert len(notes.splitlines()) == 10


def test_a_fault_of_another_tool_s_example_costs_only_that_part(tmp_path):
    date = {"text": "today", "span": [3, 8], "value": {"day": 1}}
    files = {
        "a.jsonl": lines(
            {"text": "to Rome", "label": "fly", "entities": [[3, 6, "city"]]},
            {"text": "TO ROME", "label": "fly"},
            {"text": "hi and bye", "labels": ["greet", "part"]},
            {"text": "go today", "slots": {"date": date}},
        ),
        "b.jsonl": lines({"text": "to [Oslo](city)", "intent": "fly"}),
        "c.json": '["Rome", "Oslo"]',
        "README.md": "## intent:example\n- like this\n",
        "stories.md": "Note: [\n## fly\n* fly\n  - utter_ok\n",
    }
    rows, values, notes = read(tmp_path, files)
    assert [(row["text"], row.get("intent"), len(row.get("slots", ()))) for row in rows] == [
        ("to Rome", "fly", 0),
        ("go today", None, 1),
        ("to [Oslo](city)", "fly", 0),
    ]
    assert not values
    for said in (
        "splits a word, holds none or shares one: 1 (a.jsonl: line 1)",
        "repeat an earlier one: 1 (a.jsonl: line 2)",
        "as an answer has one: 1 (a.jsonl: line 3)",
        "as they are no text: 1 (a.jsonl: line 4)",
        "taken as words: 1 (b.jsonl: line 1)",
        *(f": 1 ({name})" for name in ("c.json", "README.md", "stories.md")),
    ):
        assert said in notes


def test_what_was_gathered_says_the_same_when_it_is_posted(tmp_path):
    files = {"a.csv": FILES["markup.csv"], "b.jsonl": lines({"text": "[a](b)", "intent": "c"})}
    rows = read(tmp_path, files)[0]
    assert written_out(read_labels(lines(*gather(tmp_path)), Tokenizer()).rows) == rows


def test_a_value_is_one_however_its_spaces_and_offsets_are_written():
    spans = [{"start": 0.0, "end": 3.0, "entity": "city", "value": "New\xa0York"}]
    given = lines({"text": "NYC", "entities": spans})
    given += lines({"text": "ny", "entities": [spans[0] | {"end": 2, "value": " New York"}]})
    assert read_labels(given, Tokenizer()).values == {"city": {"New York": ["NYC", "ny"]}}


def test_values_in_rasas_json():
    example = {
        "text": "to NYC",
        "entities": [{"start": 3, "end": 6, "entity": "city", "value": "NYC"}],
    }
    data = {
        "common_examples": [example],
        "entity_synonyms": [{"value": "new york", "synonyms": ["nyc"]}],
        "lookup_tables": [{"name": "dish", "elements": ["tofu"]}],
    }
    values = read_labels(json.dumps({"rasa_nlu_data": data}), Tokenizer()).values
    assert values == {"dish": {"tofu": []}, "city": {"new york": ["nyc"]}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "text,label,category\nhi,a,b\n",
            'row 2: .*"label" or "category".*--intent-field',
        ),
        ("a.csv", "text,aim\nhi,a\n", r"found: text, aim.*--intent-field"),
        ("a.csv", "query,message,intent\nhi,a,b\n", "--text-field"),
        ("a.csv", "hi,greet\nbye,part\n", "the column's number"),
        ("a.csv", "text,intent,Intent\nhi,a,b\n", 'two columns named "intent"'),
        ("a.csv", "text,intent\nhi,a\nyes, please,b\n", "row 3: has 3 cells"),
        ("a.json", '[\n{"text": "hi",\n "label": [[0, 9, "a"]]}]', "record 1: .*not within"),
        ("a.json", '[{"data": [{"text": "hi"}], "isTemplate": false}]', "Dialogflow"),
        ("a.zip", zipped({"agent.json": '{"defaultTimezone": "UTC"}'}), "agent.json: .*Dialogflow"),
        ("a.json", '{"luis_schema_version": "7.0.0", "utterances": []}', "LUIS"),
        ("a.json", '{"projectFileVersion": "2022-05-01", "assets": {}}', "CLU"),
        ("a.json", '{"name": "Fly", "sampleUtterances": [{"utterance": "fly"}]}', "Lex"),
        ("a.json", '{"intents": [], "dialog_nodes": []}', "Watson"),
        ("a.json", '{"interactionModel": {}}', "Alexa.*Give a table"),
        ("a.json", '{"name": "fly", "utterances": {"en": ["fly"]}}', "Botpress"),
        (
            "a.yaml",
            "intents:\n  Fly:\n    data:\n    - sentences:\n      - fly\n",
            "Home Assistant",
        ),
        (
            "a.json",
            '{"Fly": [{"data": [{"text": "to "}, {"text": "Rome", "entity": "c"}]}]}',
            "Snips",
        ),
        ("a.yaml", "---\ntype: intent\nname: fly\nutterances:\n- fly\n", "Snips"),
        ("a.json", json.dumps({"data": [{"entities": [{"value": '"rome"'}]}]}), "Wit.ai"),
        ("a.json", '{"utterances": [{"text": "fly", "traits": []}]}', "Wit.ai"),
        ("nlu.md", "## intent:fly\n- fly\n## story\n* fly\n", "line 3: expected"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_is_named(name, content, message, tmp_path):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, {name: content})


def test_columns_are_chosen_by_name_or_number(tmp_path):
    expected = [{"text": "hi", "intent": "b"}]
    assert read(tmp_path, {"a.csv": "text,label,tag\nhi,a,b\n"}, intent_field="Tag")[0] == expected
    assert read(tmp_path, {"a.csv": "b,hi\n"}, text_field="2", intent_field="1")[0] == expected


@pytest.mark.parametrize("field", ["text_field", "intent_field"])
@pytest.mark.parametrize("number", ["3", "9" * 5000], ids=["near", "far"])
def test_a_number_past_the_last_column_is_refused(field, number, tmp_path):
    with pytest.raises(InputError, match="column"):
        read(tmp_path, {"a.csv": "b,hi\n"}, **{"text_field": "2", field: number})
