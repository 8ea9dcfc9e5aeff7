"""What workbooks, Parquet, archives, subtitles and Rasa's YAML hold besides plain utterances."""

import io
import json
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from ablstream.errors import LineError
from ablstream.teach.rasa import write_rasa
from ablstream.text.rasa import read_rasa
from tests.sources.harness import as_bytes
from tests.sources.logs import SPEAKERS, TEXTS, heard, zipped

NANOSECONDS = 1_800_000_000_123_456_789
STAMP = pa.timestamp("ns", "UTC")
ENCODED = [text.encode() for text in TEXTS]
TURN = pa.struct([("role", pa.string()), ("content", pa.binary()), ("at", STAMP)])
COLUMNS = {
    "nanoseconds": {
        "text": TEXTS,
        "at": pa.array([NANOSECONDS] * 3, STAMP),
        "clock": pa.array([1] * 3, pa.time64("ns")),
        "took": pa.array([1] * 3, pa.duration("ns")),
        "steps": pa.array([[("asr", NANOSECONDS)]] * 3, pa.map_(pa.string(), STAMP)),
    },
    "struct that ends in a float": {"segments": [[{"text": t, "score": 0.5}] for t in TEXTS]},
    "binary": {"text": ENCODED, "sound": [b"RIFF\0" * 99_000] * 3, "vector": [[0.1] * 30_000] * 3},
    "nested": {
        "messages": pa.array([[("user", text, NANOSECONDS)] for text in ENCODED], pa.list_(TURN))
    },
}


@pytest.mark.parametrize("name", COLUMNS)
def test_parquet(name, tmp_path, intake, monkeypatch):
    pyarrow.parquet.write_table(pa.table(COLUMNS[name]), path := tmp_path / "a.parquet")
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert (intake.learn(path), intake.rejections) == (TEXTS, [])


def test_parquet_with_text_beside_sound_in_a_struct(tmp_path, intake):
    clips = [{"said": text, "sound": bytes(99_000), "score": 0.5} for text in TEXTS]
    pyarrow.parquet.write_table(pa.table({"clip": clips}), path := tmp_path / "a.parquet")
    assert intake.learn(path, text_field="clip.said") == TEXTS


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_workbook_gives_the_text_that_it_shows(state, tmp_path, intake, caplog):
    book, file = openpyxl.Workbook(), io.BytesIO()
    cells = ["text", "fly to_x000D_\nrome", "#N/A", "#DIV/0!", "#1 hit _xD83D__xDE00_", "#SPILL!"]
    for number, cell in enumerate(cells):
        book.active.append([number or "id", cell])
    (hidden := book.create_sheet("Lists")).sheet_state = state
    hidden.append(["text"])
    hidden.append(["secret"])
    book.save(file)
    (path := tmp_path / "a.xlsx").write_bytes(file.getvalue())
    intake.learn(path)
    assert heard(intake.batches)[0] == ["fly to rome", "#1 hit 😀"]
    assert "holds Lists, which is hidden" in caplog.text


def test_only_real_licences_are_left_out_of_an_archive(tmp_path, intake):
    logs = ["license_requests.txt", "a/Licence-renewals.log", "readme_questions.txt"]
    others = ["LICENSE", "a/licence.txt", "LICENSE-MIT", "README.zh-CN.md", "README_en.txt"]
    files = dict(zip(logs, TEXTS, strict=True)) | dict.fromkeys(others, "all rights reserved")
    (path := tmp_path / "a.zip").write_bytes(zipped(files))
    assert intake.learn(path) == TEXTS


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda text: json.dumps({"text": text}),
        lambda text: json.dumps({"messages": [{"role": "user", "content": text}]}),
        lambda text: f"1\n00:00:01,000 --> 00:00:02,000\n{text}\n",
    ],
)
def test_noises_are_no_utterances(form, log, intake):
    said = [" [BLANK_AUDIO]", "play (music)", "[ Silence ] (music)", "go [BLANK_AUDIO]", "[rome]"]
    log.write_bytes(as_bytes(map(form, said)))
    intake.learn(log)
    assert heard(intake.batches)[0] == ["play (music)", "go", "[rome]"]


@pytest.mark.parametrize(
    "cue",
    [
        "<v ana>fly to rome</v>\n<v bo>café, please</v>\n<v ana>to oslo</v>",
        "<v.loud ana>fly to <v ana>rome <v bo>café,\nplease <v ana><i>to oslo</i>",
        "- <v ana>fly to rome\n- <v bo>café, please\n<v ana>- to oslo",
    ],
)
def test_each_voice_in_a_cue_is_an_utterance(cue, tmp_path, intake):
    (path := tmp_path / "a.vtt").write_bytes(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{cue}\n".encode())
    intake.learn(path, speaker_field="speaker")
    assert heard(intake.batches) == (TEXTS, SPEAKERS)


def test_rasa_s_markdown_is_learned_without_its_labels(tmp_path, intake):
    (path := tmp_path / "nlu.md").write_text(
        "## intent:fly\n- to [rome](city)\n## lookup:a\nb.txt\n"
    )
    intake.learn(path)
    assert heard(intake.batches)[0] == ["to rome"]


def example(text):
    [(_, row)] = read_rasa(f"nlu:\n- intent: order\n  examples: |\n    - {text}\n")
    return row


def test_escapes_are_read_as_rasa_reads_them():
    row = example(r"\ud83d\ude00 \U0001F600 [caf\u00e9](place)")
    assert (row["text"], row["slots"]) == ("😀 😀 café", [{"start": 4, "end": 8, "name": "place"}])
    for kept in (r"\\u00e9", r"c:\users", r"é caf\u00e9"):
        assert example(kept)["text"] == kept
    with pytest.raises(LineError, match="half of one"):
        example(r"\ud83d")


@pytest.mark.parametrize("name", ["a[0]{b}", "a\x01", r"caf\u00e9", "café"])
def test_what_is_written_for_rasa_reads_back(name):
    row = {"text": "to rome", "intent": name, "slots": [{"start": 3, "end": 7, "name": name}]}
    assert read_rasa(write_rasa([row])) == [(5, row)]
