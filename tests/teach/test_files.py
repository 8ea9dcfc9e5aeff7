import gzip
import json
import random
from contextlib import suppress

import pytest

from ablstream.demo import sample_answers
from ablstream.errors import InputError
from ablstream.learn.answers import Answer, load_answers, written_out
from ablstream.teach import labels
from ablstream.teach.checks import spell
from ablstream.teach.labels import read_labels
from ablstream.teach.rasa import write_rasa
from ablstream.text.tokenizer import Tokenizer

UNICODE, WHITESPACE = Tokenizer(), Tokenizer("whitespace")
FLY = {
    "text": "Fly from Rome to New York!",
    "intent": "fly",
    "slots": [{"start": 9, "end": 13, "name": "from"}, {"start": 17, "end": 25, "name": "to"}],
}
RASA = """\
version: "3.1"
nlu:
- intent: fly
  examples: |
    - from [Rome]{"entity": "city", "role": "origin", "group": "1"} to [NYC](city:new york)
    - to [Oslo][{"entity": "city"}, {"entity": "place"}] at [5](hour)pm

- synonym: new york
  examples: |
    - big apple
- intent: null
  examples:
  - text: |
      never mind
    metadata: {sentiment: neutral}
"""


def read_answers(labelled, tokenizer, **options):
    return read_labels(labelled, tokenizer, **options).rows


def answers_in(labelled, tokenizer=UNICODE):
    return load_answers(read_answers(labelled, tokenizer))


def slot(start, end, name="city", **more):
    return {"start": start, "end": end, "name": name, **more}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(FLY),
        f"\ufeff\r\n{json.dumps(FLY)}\r\n\r\n",
        json.dumps(FLY, indent=2),
        json.dumps([FLY], indent=1),
        json.dumps({key.title(): value for key, value in FLY.items()} | {"id": 7}),
    ],
)
def test_json_as_people_save_it(content):
    words = ("fly", "from", "rome", "to", "new", "york")
    assert answers_in(content) == (Answer(words, "fly", ((2, 3, "from"), (4, 6, "to"))),)


def test_every_syntax_of_rasa():
    assert [(a.intent, " ".join(a.words), a.slots) for a in answers_in(RASA)] == [
        ("fly", "from rome to nyc", ((1, 2, "city.origin"), (3, 4, "city"))),
        ("fly", "to oslo at 5pm", ((1, 2, "city"), (3, 4, "hour"))),
        ("null", "never mind", ()),
    ]


def test_a_rasa_file_with_no_entity_says_nothing_of_slots():
    assert answers_in("nlu:\n- intent: hi\n  examples: |\n    - hello\n")[0].slots is None


def test_what_is_written_as_rasa_reads_back():
    odd = {"text": "c:\\users [a](b) x", "intent": "1: #", "slots": [slot(16, 17, 'a}."b]')]}
    rows = read_answers([*sample_answers(100), odd], UNICODE) + read_answers(RASA, UNICODE)
    assert set(answers_in(write_rasa(rows))) == set(load_answers(rows))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "to rome", "intent": "fly"', "Expecting ','"),
        ('{"text": "to rome", "intent": "fly",}', "trailing comma"),
        ('"to rome"', "must be an object"),
        ({"intent": "fly"}, 'needs "text"'),
        ({"text": "to rome"}, '"intent", "slots" or both'),
        ({"text": "to rome", "intent": 3}, "intent needs a name"),
        ({"text": "to rome", "intent": "i12"}, "looks like an id"),
        ({"text": "to rome", "intent": "fly", "slot": []}, 'Is it "slots"'),
        ({"text": "to rome", "intent": "fly", "entities": "rome"}, "must be a list"),
        ({"text": "to rome", "slots": {}}, "must be a list"),
        ({"text": "to rome", "slots": [slot(3, 8)]}, "not within"),
        ({"text": "to rome", "slots": [slot(3, 6)]}, "splits the word 'rome'"),
        ({"text": "to rome", "slots": [slot(2, 3)]}, "holds no word"),
        ({"text": "to rome", "slots": [slot("3", 7)]}, "whole numbers"),
        ({"text": "to rome", "slots": [slot(0, 2, text="rome")]}, "holds 'to'"),
        ({"text": "to rome", "slots": [slot(0, 7), slot(3, 7)]}, "share a word"),
        ({"text": "a " * 2001, "intent": "fly"}, "the limit is 2,000"),
        ({"text": "to \ud800", "intent": "fly"}, "surrogate"),
        ({"text": "to rome", "intent": "fly", "public": "no"}, "true or false"),
        ("[" * 100_000, "too deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_answer_gives_its_line_and_cause(bad, cause):
    line = bad if isinstance(bad, str) else json.dumps(bad)
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_answers(f"{json.dumps(FLY)}\n\n{line}\n{json.dumps(FLY)}", UNICODE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"role": "origin"', "role: origin", "line 5: expected"),
        ("(hour)", "(hour", "line 6: an entity is written"),
        ("- synonym", "- intnet", "line 8: expected"),
        ("- synonym", "\t- synonym", "line 8: not YAML"),
        ("nlu:", "stories:", 'no answer .*"nlu:"'),
    ],
)
def test_a_bad_rasa_file_gives_its_line_and_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        read_answers(RASA.replace(old, new), UNICODE)


@pytest.mark.parametrize("tokenizer", [UNICODE, WHITESPACE])
def test_personal_details_are_masked_and_slots_move_with_them(tokenizer):
    text = "Mail ann@example.org about Rome"
    [row] = written_out(
        read_answers([{"text": text, "slots": [slot(5, 20, "to"), slot(27, 31)]}], tokenizer)
    )
    assert row == {"text": "Mail <email> about Rome", "slots": [slot(5, 12, "to"), slot(19, 23)]}


def test_offsets_count_characters_in_any_script():
    [answer] = answers_in([{"text": "🙂 去北京", "slots": [slot(3, 5, text="北京")]}])
    assert answer.slots == ((2, 4, "city"),)


@pytest.mark.parametrize(
    ("text", "marked", "cause"),
    [
        ("🙂去北京吧", slot(3, 5), "holds '京吧', but '北京' if it is counted in UTF-16"),
        ("𠮷野家在哪", slot(0, 4), "holds '𠮷野家在', but '𠮷野家' if it is counted in UTF-16"),
        ("🙂🙂🙂 to a or b", slot(10, 11), "seems to be counted in UTF-16.*'a' is from 7 to 8"),
        ("🙂去北京", slot(3, 5), "seems to be counted in UTF-16.*'北京' is from 2 to 4"),
        ("🙂去北京吧", slot(3, 5, text="北京"), "seems to be counted in UTF-16"),
        ("🙂 to rome now", slot(6, 10), "seems to be counted in UTF-16"),
        ("🙂 to rome", slot([5], 9), "whole numbers"),
    ],
)
def test_offsets_that_may_count_utf16_are_refused(text, marked, cause):
    with pytest.raises(InputError, match=f"^answer 1: .*{cause}"):
        answers_in([{"text": text, "slots": [marked]}])


@pytest.mark.parametrize(
    ("text", "slots", "words"),
    [
        ("去北京🙂", [slot(1, 3)], ["北京"]),
        ("🙂 to rome now", [slot(5, 9)], ["rome"]),
        ("🙂从上海去北京吧", [slot(2, 4, text="上海"), slot(5, 7)], ["上海", "北京"]),
        ("🙂哈哈哈哈", [slot(2, 4, text="哈哈")], ["哈哈"]),
    ],
)
def test_offsets_that_the_answer_settles_are_taught_and_read_back(text, slots, words):
    rows = read_answers([{"text": text, "intent": "go", "slots": slots}], UNICODE)
    [answer] = load_answers(rows)
    assert ["".join(answer.words[start:end]) for start, end, _ in answer.slots] == words
    assert read_answers(written_out(rows), UNICODE) == rows
    assert read_answers(write_rasa(rows), UNICODE) == rows


@pytest.mark.parametrize("text", ["rooms 101; 102; 103", "等20分钟", "mail a@b.org, c++ -5"])
def test_spelled_words_split_the_same_again(text):
    for tokenizer in (UNICODE, WHITESPACE):
        words = tokenizer.split(text)
        assert tokenizer.split(spell(words, tokenizer)) == words


def test_files_past_a_limit_or_in_another_encoding_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "answers.jsonl"
    path.write_text('\n{"text": "café", "intent": "order"}', "cp1252")
    with pytest.raises(InputError, match=r"answers.jsonl: line 2: .*--encoding"):
        read_answers(path, UNICODE)
    assert read_answers(path, UNICODE, encoding="cp1252")[0]["text"] == "café"
    path.write_bytes(gzip.compress(b" " * 34_000_000, 1))
    with pytest.raises(InputError, match="limit of 32 MiB"):
        read_answers(path, UNICODE)
    for content in ("[" + "{}," * 500_001 + "]", "text,intent\n" + "a,b\n" * 500_001):
        with pytest.raises(InputError, match="500,000 records"):
            read_answers(content, UNICODE)
    monkeypatch.setattr(labels, "MAX_ANSWERS", 2)
    with pytest.raises(InputError, match="answer 3: the limit"):
        read_answers([FLY] * 3, UNICODE)


@pytest.mark.parametrize(
    "clean",
    [
        RASA,
        f"{json.dumps(FLY)}\n" * 2,
        "text,label,entities\nto [Rome](city),fly,\nto Oslo,fly,\"[(3, 7, 'city')]\"\n",
        '{"rasa_nlu_data": {"common_examples": [{"text": "to NYC", "intent": "fly", "entities": '
        '[{"start": 3, "end": 6, "entity": "city", "value": "new york"}]}], '
        '"entity_synonyms": [{"value": "new york", "synonyms": ["big apple"]}]}}',
    ],
    ids=["rasa", "json", "table", "rasa's json"],
)
def test_a_damaged_file_is_refused_or_gives_sound_answers(clean):
    rng, read = random.Random(0), 0
    pieces = [
        *"[]{}():,-|>&*!\"'\\#\n\t 09é\0",
        "null",
        "1e999",
        "\\ud800",
        "a@b.org",
        "*a",
        "!!int",
    ]
    for _ in range(600):
        content = clean
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content = content[:at] + rng.choice(pieces) + content[at + rng.choice([0, 1, 6]) :]
        with suppress(InputError):
            rows = read_answers(content, UNICODE)
            saved = json.dumps(written_out(rows), ensure_ascii=False).encode()
            assert read_answers(saved.decode(), UNICODE) == rows
            for answer in load_answers(rows):
                cuts = [0, *(cut for s in answer.slots or () for cut in s[:2]), len(answer.words)]
                assert cuts == sorted(cuts)
            read += 1
    assert read > 10  # both outcomes were tried


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "Cancel it!", "intent": "stop"}, "another intent"),
        ({"slots": [slot(7, 9)]}, "other slots"),
        ({"public": True}, 'another "public"'),
    ],
)
def test_two_answers_for_the_same_words_can_be_tested_but_not_taught(change, cause):
    first = {"text": "cancel it?", "intent": "ask"}
    content = "\n".join(map(json.dumps, [FLY, first, first | {"text": "CANCEL  IT"}]))
    assert len(read_answers(content, UNICODE, distinct=True)) == 2
    content += f"\n{json.dumps(first | change)}"
    with pytest.raises(InputError, match=f"^line 4: line 2 has the same words, but {cause}"):
        read_answers(content, UNICODE, distinct=True)
    assert len(read_answers(content, UNICODE)) == 4


@pytest.mark.parametrize("mark", ["#", "//"])
def test_a_comment_above_json_is_named_as_the_cause(mark):
    with pytest.raises(InputError, match="not valid JSON at line 1: a comment"):
        read_answers(f"{mark} exported\n{json.dumps(FLY)}\n", UNICODE)


def test_names_that_differ_only_in_the_encoding_of_accents_are_refused():
    answers = [{"text": "a latte", "intent": "caf\xe9"}, {"text": "a tea", "intent": "cafe\u0301"}]
    with pytest.raises(InputError, match=r"^answer 2: answer 1 has the name .* accents"):
        read_answers(answers, UNICODE)
