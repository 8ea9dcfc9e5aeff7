import json
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest
from click.testing import CliRunner

from ablstream import Client
from ablstream.cli.main import main
from ablstream.errors import DaemonError
from tests.engine.test_values import BOT, NOW
from tests.forking import Daemon


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*arguments, "--state", "state"])
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.fixture(autouse=True)
def bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.yml").write_text(BOT)
    Path("extras.csv").write_bytes(
        b"\xef\xbb\xbfvalue;ways\r\n\r\nSmoked Tofu;bean curd|soy;tofu\r\n"
    )
    run("teach", "bot.yml")


@pytest.mark.parametrize("beside", [nullcontext, Daemon])
def test_values_are_given_listed_and_removed(beside):
    with beside(Path("state")):
        assert "gives topping 1 value." in run("values", "topping", "extras.csv")
        assert "No answer marks toping" in run("values", "toping", "extras.csv")
        Path("codes.csv").write_text("code\nA1\n1234567890\n")
        said = run("values", "toping", "codes.csv")
        assert all(part in said for part in ("header: 1", "1 (first '1234567890')", "1 value."))
        run("values", "toping", "--remove")
        run("values", "date", "--type", "datetime", "--language", "de")
        assert run("values") == "date: datetime (de)\ndestination: 1 value\ntopping: 1 value\n"
        assert run("values", "topping") == "value,ways\nSmoked Tofu,bean curd|soy|tofu\n"
        assert "no values or type" in run("values", "toping", status=1)
        assert "one of FILE" in run("values", "date", "--language", "de", status=2)
        Path("said.txt").write_text("übermorgen")
        found = json.loads(run("parse", "said.txt", "--expect", "date", "--now", NOW))
        assert (found["intent"], found["slots"][0]["value"]) == (None, "2027-01-08")
        assert "No intent is named" in run("parse", "--intents", "fly,swim", "said.txt", status=1)


def test_the_dialog_s_state_goes_over_http():
    run("values", "date", "--type", "datetime")
    with Daemon(Path("state")) as daemon, Client(daemon.url) as client:
        now = datetime(2027, 1, 6, tzinfo=ZoneInfo("Europe/Oslo"))
        found = json.loads(client.parse(["july 4 at 6pm"], expect="date", intents=["fly"], now=now))
        assert found["slots"][0]["value"] == "2027-07-04T18:00:00+02:00"
        found = httpx.post(f"{daemon.url}/v1/parse?expect=date&now={NOW}", content="noon").json()
        assert found["slots"][0]["value"] == "2027-01-06T12:00:00+01:00"
        with pytest.raises(DaemonError, match="No slot is named"):
            client.parse(["noon"], expect="time")


@pytest.mark.parametrize("token", [(), ("--edit-token", "e")], ids=["owner", "edit"])
def test_values_need_no_read_token(token):
    with Daemon(Path("state"), "--read-token", "r", "--edit-token", "e"):
        assert "gives topping 1 value." in run("values", "topping", "extras.csv", *token)
        assert "topping: 1 value" in run("values", *token)
