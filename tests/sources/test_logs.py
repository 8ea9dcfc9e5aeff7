"""Conversation logs give their users' plain utterances, or a message that says what to pass."""

import json
import os
import shlex
import sys
import threading
import tracemalloc
from itertools import chain, repeat

import pytest

from ablstream.config import Settings
from ablstream.errors import InputError, SettingsError
from ablstream.sources.files.file import read_batches
from ablstream.sources.formats import json_values, layout, utterances
from ablstream.sources.formats.reading import stream_batches
from ablstream.sources.formats.utterances import ANONYMOUS, Picker
from tests.processes import wait_until
from tests.sources import logs
from tests.sources.harness import append, as_bytes, numbered
from tests.sources.logs import LOGS, NEEDING_OPTIONS, TEXTS, heard

LATE_ACCENTS = [f"{'long ' * 60}{n}" + " café" * (n >= 426) for n in range(600)]


def saved(folder, name):
    (path := folder / name).write_bytes(LOGS[name].data)
    return path


def streamed(chunks, **settings):
    return list(stream_batches(iter(chunks), "stdin", Picker(Settings(**settings)), "whole"))


@pytest.mark.parametrize("name", LOGS)
def test_a_file(name, tmp_path, intake):
    path, options = saved(tmp_path, name), LOGS[name].options
    intake.learn(path, **options)
    assert heard(intake.batches) == (TEXTS, LOGS[name].speakers)
    assert intake.learn(path, **options) == []
    parsed = [text for batch in read_batches(path, Settings(**options)) for text in batch.texts]
    assert [" ".join(text.split()) for text in parsed] == TEXTS


@pytest.mark.parametrize("name", LOGS)
def test_a_followed_file(name, tmp_path, intake, monkeypatch):
    monkeypatch.setattr(layout, "_LAST_CUE_SECONDS", 0)
    for _ in range(2):
        with intake.follow(saved(tmp_path, name), **LOGS[name].options):
            wait_until(lambda: len(intake.texts) >= 3, 10)
    assert heard(intake.batches) == (TEXTS, LOGS[name].speakers)


@pytest.mark.parametrize("name", LOGS)
def test_a_pipe_which_has_no_name(name, log, intake):
    os.mkfifo(log)
    threading.Thread(target=append, args=(log, LOGS[name].data)).start()
    intake.learn(log, **LOGS[name].options)
    assert heard(intake.batches) == (TEXTS, LOGS[name].speakers)


@pytest.mark.parametrize("name", LOGS)
def test_a_stream_that_pauses_anywhere(name):
    data, options = LOGS[name][:2]
    size = max(len(data) // 50, 7)
    # The first lines tell the format, so they come together.
    pieces = [data[:90], *(data[at : at + size] for at in range(90, len(data), size))]
    batches = streamed(chain.from_iterable(zip(pieces, repeat(b""))), **options)
    assert heard(batches) == (TEXTS, LOGS[name].speakers)


def learned_as_advised(path, intake, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        intake.learn(path)
    assert (intake.batches, intake.positions) == ([], {})
    advice = shlex.split("--" + str(refusal.value).split(", or --input")[0].rpartition("--")[2])
    return intake.learn(path, **{advice[0][2:].replace("-", "_"): advice[1]})


@pytest.mark.parametrize("name", NEEDING_OPTIONS)
def test_a_log_that_needs_an_option_names_one_that_works(name, tmp_path, intake):
    assert learned_as_advised(saved(tmp_path, name), intake, NEEDING_OPTIONS[name]) == TEXTS


@pytest.mark.parametrize(
    "form",
    [
        "09:15 <ana> {}",
        "<Ana> {}",
        "9:15 Ana Ruiz: {}",
        "1798880000.5 {}",
        "[INFO] 2027-01-02 09:15:00,120 {}",
        "04/03/2027 à 09:15 - Zoé: {}",
        "4.3.2027 klo 9.15 - Aino: {}",
        "(09:15:00 AM) Ana: {}",
        "Ana Ruiz (09:15): {}",
        "[민수] [오전 9:15] {}",
        "[0.00s -> 1.00s] {}",
        "Ana Ruiz  0:07\n{}",
        "0:00:01.000,0:00:01.900\n{}",
        'user=ana level=info text="{}"',
        'INFO {{"event": "user", "text": "{}"}}',
    ],
)
def test_other_forms_of_a_line(form, log, intake):
    append(log, map(form.format, TEXTS))
    assert learned_as_advised(log, intake, "--line-pattern") == TEXTS


@pytest.mark.parametrize(
    "cues",
    [
        ["- fly to rome\n- café, please\n\n", "to oslo\n\n"],
        ["fly to rome\n2\n", "café, please\n3\n", "to oslo\n"],
        [
            " \nfly<00:00.100><c> to rome</c>\n\n00:02.000 --> 00:02.010\nfly to rome\n \n\n",
            "fly to rome\ncafé,<00:00.100><c> please</c>\n\n",
            "café, please\nto<00:00.100><c> oslo</c>\n\n",
        ],
    ],
    ids=["two speakers", "no blank lines", "rolling captions"],
)
def test_other_forms_of_subtitles(cues, tmp_path, intake):
    content = "".join(f"00:01.000 --> 00:02.000\n{cue}" for cue in cues)
    (path := tmp_path / "a.vtt").write_bytes(content.encode())
    assert intake.learn(path) == TEXTS


def test_names_in_a_meetings_subtitles_need_a_pattern(tmp_path, intake):
    cues = (f"00:01.000 --> 00:02.000\n{who}: {text}\n" for text, who in logs.SAID * 3)
    append(path := tmp_path / "a.vtt", cues)
    with pytest.raises(InputError, match="--line-pattern"):
        intake.learn(path)
    intake.learn(path, line_pattern="(?P<speaker>.*?): (?P<text>.*)")
    assert heard(intake.batches) == (TEXTS * 3, logs.SPEAKERS * 3)


@pytest.mark.parametrize("key", ["chunks", "utterances"])
def test_other_names_for_a_recognisers_segments(key, log, intake):
    append(log, [json.dumps({"text": " ".join(TEXTS), key: logs.SEGMENTS})])
    assert intake.learn(log) == TEXTS


def test_a_text_deep_in_its_record_is_named(log, intake):
    append(log, [json.dumps({"results": [{"choices": [{"said": text}]} for text in TEXTS]})])
    with pytest.raises(InputError, match=r"found: choices\.0\.said.*--text-field"):
        intake.learn(log)
    assert intake.learn(log, text_field="choices.0.said") == TEXTS


@pytest.mark.parametrize(
    ("field", "user", "other"),
    [
        ("role", "Customer", "support"),
        ("senderType", "user", "Bot"),
        ("is_bot", False, True),
        ("from", {"role": "user"}, {"role": "bot"}),
        ("author", {"isBot": False}, {"isBot": True}),
        ("subtype", None, "bot_message"),
        ("message_type", "FinalTranscript", "PartialTranscript"),
    ],
)
def test_other_ways_to_mark_what_is_no_utterance(field, user, other, log, intake):
    turns = [turn for text in TEXTS for turn in ((user, text), (other, "one moment"))]
    append(log, [json.dumps({field: party, "text": text}) for party, text in turns])
    assert learned_as_advised(log, intake, "--where") == TEXTS


@pytest.mark.parametrize(("key", "bot"), [("conversation", "chatbot"), ("contents", "model")])
def test_other_names_for_a_conversation(key, bot, log, intake):
    reply = {"role": bot, "content": "one moment"}
    append(log, [json.dumps({key: [{"role": "user", "content": text}, reply]}) for text in TEXTS])
    assert intake.learn(log) == TEXTS


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("calls.jsonl", {"where": "speaker=nobody"}, "nothing that matches --where"),
        ("chat.txt", {"line_pattern": "^User: (?P<text>.*)"}, "matches --line-pattern"),
        ("turns.jsonl", {"speaker_field": "who"}, 'no field "who" .*role, content'),
        ("packed.txt.gz", {"speaker_field": "who"}, "no fields .* --line-pattern"),
        ("book.xlsx", {"text_field": "said"}, 'no column named "said"'),
    ],
)
def test_an_option_that_finds_nothing_is_named(name, options, cause, tmp_path, intake):
    with pytest.raises(InputError, match=cause):
        intake.learn(saved(tmp_path, name), **options)
    assert intake.batches == []


@pytest.mark.parametrize(
    "options", [{"where": "role"}, {"line_pattern": "(?P<text>"}, {"line_pattern": "User: .*"}]
)
def test_a_mistyped_option_is_named(options):
    with pytest.raises(SettingsError, match=f"--{next(iter(options))}".replace("_", "-")):
        Settings(**options)


def test_a_pattern_that_would_never_finish(monkeypatch):
    monkeypatch.setattr(utterances, "_PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError, match="simplify --line-pattern"):
        streamed([b"a" * 60 + b"!\n"], line_pattern="^(?P<text>(a|aa)+)$")


def test_each_selection_of_a_file_is_read_once(tmp_path, intake):
    path = saved(tmp_path, "turns.jsonl")
    assert intake.learn(path) == TEXTS
    assert intake.learn(path, where="role=system") == ["be kind"]
    assert intake.learn(path, where="role=system") == intake.learn(path) == []


def test_a_pattern_goes_on_where_whole_lines_stopped(log, intake):
    append(log, ["User: fly to rome"])
    intake.learn(log)
    append(log, ["Bot: when?", "User: today"])
    assert intake.learn(log, line_pattern="User: (?P<text>.*)") == ["today"]


def test_records_without_the_speakers_field_are_of_one_speaker():
    said = [{"text": "a", "who": 7}, {"text": "b"}, {"text": "c", "who": ""}]
    (batch,) = streamed([logs.records(said).data], speaker_field="who")
    assert batch.speakers == ["7", ANONYMOUS, ANONYMOUS]


@pytest.mark.parametrize(
    "save",
    [
        lambda texts: json.dumps(texts, indent=1).encode(),
        lambda texts: logs.workbook(Calls=[["text"], *([text] for text in texts)]),
        lambda texts: logs.parquet([{"text": text} for text in texts]),
    ],
    ids=["array", "workbook", "parquet"],
)
def test_a_document_that_is_saved_again_adds_what_is_new(save, log, intake):
    log.write_bytes(save(numbered(0, 30)))
    intake.learn(log)
    log.write_bytes(save(numbered(0, 35)))
    with intake.follow(log) as following:
        with following.busy:
            log.write_bytes(save(numbered(0, 40)))
        wait_until(lambda: len(intake.texts) >= 40, 10)
    assert intake.texts == numbered(0, 40)


@pytest.mark.parametrize("name", [*logs.CONTAINERS, "array.json", "packed.txt.xz", "tracker.json"])
def test_a_file_that_was_cut_short_is_refused(name, tmp_path, intake):
    (path := tmp_path / name).write_bytes(LOGS[name].data[:-30])
    with pytest.raises(InputError, match=r"cut short|damaged|not valid JSON"):
        intake.learn(path)
    assert intake.batches == []


def test_a_sheet_without_a_text_column_is_not_left_out_in_silence(tmp_path, intake, caplog):
    assert intake.learn(saved(tmp_path, "book.xlsx")) == TEXTS
    assert 'holds Notes, which has no column named "text"' in caplog.text


def test_parquet_without_its_extra(tmp_path, intake, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"ablstream\[parquet\]"):
        intake.learn(saved(tmp_path, "rows.parquet"))


def test_a_broken_conversation_costs_only_itself(tmp_path, intake):
    line = json.dumps({"messages": logs.TURNS})
    (path := tmp_path / "a.jsonl").write_bytes(as_bytes([line, line[:40], line]))
    assert intake.learn(path) == TEXTS * 2
    assert [reason for _, reason in intake.rejections] == ["malformed"]


def test_an_object_too_large_to_hold_is_read_turn_by_turn(monkeypatch):
    monkeypatch.setattr(json_values, "MAX_BODY_BYTES", 40_000)
    item = b'{"text": "fly to rome"},' * 1000
    chunks = chain(
        [b'{"text": "", "segments": ['], repeat(item, 20), [b'"end"], "language": "en"}']
    )
    tracemalloc.start()
    batches = stream_batches(chunks, "stdin", Picker(Settings()), "whole")
    count = sum(len(batch.texts) for batch in batches)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 4_000_000) == (20_001, True)


def test_late_accents_in_another_encoding_store_nothing(log, intake):
    log.write_bytes(as_bytes(LATE_ACCENTS).decode().encode("cp1252"))
    with pytest.raises(InputError, match=r"174 lines of 600 .* --encoding"):
        intake.learn(log)
    assert intake.batches == []
    assert intake.learn(log, encoding="cp1252") == LATE_ACCENTS


@pytest.mark.parametrize("follow", [False, True])
def test_lines_that_did_not_decode_are_added_once_the_encoding_is_named(follow, log, intake):
    lines = ["à rome", *LATE_ACCENTS, *numbered(0, 20_000), "café"]
    log.write_bytes(as_bytes(lines).decode().encode("cp1252"))
    with intake.follow(log):
        assert len(intake.rejections) == 176
        assert "--encoding" in intake.batches[0].rejections[0].detail
    append(log, "déjà\n".encode("cp1252"))
    intake.learn(log, crash_after=1, encoding="cp1252")
    if follow:
        with intake.follow(log, encoding="cp1252"):
            pass
    else:
        intake.learn(log, encoding="cp1252")
    assert sorted(intake.texts) == sorted([*lines, "déjà"])
    assert (intake.learn(log, encoding="cp1252"), len(intake.positions)) == ([], 1)


@pytest.mark.parametrize("apart", [1, 300, 9000])
@pytest.mark.parametrize("second", ['{}"', '"{}'])
@pytest.mark.parametrize("row", ["{n},{text},flight", "{n},{text}"])
def test_two_stray_quotation_marks_cost_no_row(apart, second, row, tmp_path, intake):
    texts = numbered(0, 10_000)
    marked = [*texts]
    marked[5], marked[5 + apart] = f'"{texts[5]}', second.format(texts[5 + apart])
    rows = [row.format(n=n, text=text) for n, text in enumerate(["text", *marked])]
    (path := tmp_path / "a.csv").write_bytes(as_bytes(rows))
    assert [text.strip('"') for text in intake.learn(path)] == texts
