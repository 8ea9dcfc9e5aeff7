"""The daemon's verbs, as methods."""

import gzip
import json
import logging
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from os import PathLike
from typing import TYPE_CHECKING, Any

from ablstream.client.connection import Connection
from ablstream.client.follower import Follower, Puller, load_snapshot
from ablstream.limits import BATCH_BYTES, MAX_BODY_BYTES, MAX_RECORD_BYTES
from ablstream.text.batch import Receipt, Rejection, one_or_several, several, speaker_names
from ablstream.text.erased import Erased

if TYPE_CHECKING:
    from ablstream.grammar.snapshot import Snapshot
    from ablstream.teach.catalogues import Entries
    from ablstream.teach.files import Labelled

# The daemon's options for reading logs are not meant for utterances that are sent as such.
_PLAIN = {"text_field": "text", "speaker_field": "", "where": "", "line_pattern": ""}
_JSON = {"Content-Type": "application/json"}

log = logging.getLogger(__name__)


class Client(AbstractContextManager["Client"]):
    """A daemon at `url`. `token` is the one for what you mean to do: read, feed or edit.

    Failures raise DaemonError. `snapshot()` pulls what `url` names if that ends in
    /v1/snapshots/N, or is a .json or .msgpack file on any web server.
    """

    def __init__(self, url: str, token: str | None = None, *, timeout: float = 60.0) -> None:
        self._connection = Connection(url, token, timeout)
        self._puller = Puller(self._connection, load_snapshot)

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def status(self) -> dict[str, Any]:
        return self._get("status")

    def phrase(self, text: str) -> dict[str, Any]:
        """A phrase's count, branching and substitutes, live from the trees."""
        return self._get("phrases", text=text)

    def trends(self) -> dict[str, Any]:
        """The `phrases` and `intents` that are rising or new, strongest first."""
        return self._get("trends")

    def versions(self) -> list[int]:
        """The versions that the daemon keeps, oldest first."""
        return [info["version"] for info in self._get("snapshots")["snapshots"]]

    def intents(self, version: int | None = None) -> list[dict[str, Any]]:
        """By traffic, each with its `ids`, `name`, `uses`, `keywords` and `rules`."""
        return self._get("intents", version=version)["intents"]

    def topics(self, count: int | None = None, version: int | None = None) -> list[dict[str, Any]]:
        """By traffic, each with its `id`, `title`, `name`, `share` and `intents`."""
        return self._get("topics", count=count, version=version)["topics"]

    def diff(self, old: int | None = None, new: int | None = None) -> dict[str, Any]:
        return self._get("diff", None, **{"from": old, "to": new})

    def uncovered(self, version: int | None = None) -> dict[str, Any]:
        return self._get("uncovered", version=version)

    def generate(
        self, count: int = 10, seed: int = 0, version: int | None = None, graph: bool = False
    ) -> list[str]:
        return self._get("generate", n=count, seed=seed, version=version, graph=graph)["utterances"]

    def export(self, format: str, version: int | None = None, **options: Any) -> bytes:
        """A snapshot in an export format, with options such as `language` or `all_intents`."""
        path, query = f"/v1/snapshots/{version or 'latest'}", options | {"format": format}
        return self._connection.request("GET", path, params=query, takes=None).content

    def parse(
        self,
        texts: Iterable[str],
        format: str = "json",
        version: int | None = None,
        intents: str | Iterable[str] | None = None,
        expect: str | None = None,
        now: str | datetime | None = None,
    ) -> bytes:
        """What `ablstream parse` prints for these utterances, which must fit in one request."""
        if isinstance(now, datetime):
            zone = getattr(now.tzinfo, "key", None)
            now = now.isoformat() + (f"[{zone}]" if zone else "")
        names = intents if isinstance(intents, str | None) else ",".join(intents)
        turn = {"intents": names, "expect": expect, "now": now}
        query = {"format": format, "version": version} | turn
        body = json.dumps(list(several(texts)))
        return self._connection.request(
            "POST", "/v1/parse", content=body, headers=_JSON, params=query, takes=None
        ).content

    def snapshot(self, version: int | None = None) -> "Snapshot":
        """The latest snapshot, or `version`. One that has not changed is not downloaded again."""
        return self._puller.pull(version)

    def follow(self) -> Follower:
        """Keep the latest snapshot at hand from now on, through the daemon's restarts."""
        return Follower(self._connection)

    def add(
        self,
        texts: str | Iterable[str],
        speakers: Iterable[str | None] | None = None,
        *,
        key: str | None = None,
    ) -> Receipt:
        """Feed utterances, and who said each, in as many requests as they need. Each counts once.

        While the daemon is behind or away, a request is repeated for `timeout` seconds. If that
        fails, call again with the same texts and `key`: what had arrived is not counted twice.
        """
        texts = [texts] if isinstance(texts, str) else texts
        names = None if speakers is None else speaker_names(texts, speakers)
        key = key or uuid.uuid4().hex
        start, receipts = 0, []
        for part in _parts(texts):
            part_key = uuid.uuid5(uuid.NAMESPACE_OID, f"{key}/{start}").hex
            records: list[Any] = part
            if names is not None:
                records = [{"text": text, "speaker": next(names)} for text in part]
            answer = self._connection.ask(
                "POST",
                "/v1/sentences",
                content=json.dumps(records),
                params=_PLAIN if names is None else _PLAIN | {"speaker_field": "speaker"},
                headers=_JSON | {"Idempotency-Key": part_key},
                retry_for=self._connection.timeout,
            )
            rejected = [Rejection(r["index"], r["reason"], r["detail"]) for r in answer["rejected"]]
            receipts.append(Receipt(answer["accepted"], answer["skipped"], rejected))
            start += len(part)
        return Receipt.joined(receipts)

    def edits(self) -> dict[str, Any]:
        """The `names`, `pins`, `removals` and `blocks` in force."""
        return self._get("edits")

    def name(self, class_id: str, name: str, version: int | None = None) -> int:
        """Like the other edits, this returns the version of the snapshot that shows it."""
        return self._post("edits/name", class_id=class_id, name=name, version=version)["version"]

    def unname(self, class_id: str) -> int:
        return self._post("edits/unname", class_id=class_id)["version"]

    def pin(self, phrase: str, class_id: str) -> int:
        return self._post("edits/pin", phrase=phrase, class_id=class_id)["version"]

    def unpin(self, phrase: str) -> int:
        return self._post("edits/unpin", phrase=phrase)["version"]

    def remove(self, phrase: str, class_id: str) -> int:
        return self._post("edits/remove", phrase=phrase, class_id=class_id)["version"]

    def unremove(self, phrase: str, class_id: str) -> int:
        return self._post("edits/unremove", phrase=phrase, class_id=class_id)["version"]

    def new_class(self, name: str, phrases: Iterable[str]) -> int:
        return self._post("edits/new_class", name=name, phrases=[*several(phrases)])["version"]

    def members(self, phrase: str, exact: bool = False) -> list[dict[str, Any]]:
        """The members that hold the phrase, which a block would take. With `exact`, only itself."""
        return self._get("members", phrase=phrase, exact=exact)["members"]

    def block(self, phrase: str) -> int:
        return self._post("edits/block", phrase=phrase)["version"]

    def unblock(self, phrase: str) -> int:
        return self._post("edits/unblock", phrase=phrase)["version"]

    def forget(self, phrase: str) -> Erased:
        """Erase the sentences that hold `phrase`, and return their number."""
        return Erased.from_dict(self._post("edits/forget", phrase=phrase))

    def forget_speaker(self, speaker: str) -> Erased:
        """Erase what one speaker said, and return the number of sentences."""
        return Erased.from_dict(self._post("edits/forget_speaker", speaker=speaker))

    def suggest(
        self, count: int = 10, intent: str | None = None, random: bool = False
    ) -> list[dict[str, Any]]:
        """The utterances most worth labelling. This needs the edit token, or the owner's."""
        return self._get("suggestions", None, n=count, intent=intent, random=random)["suggestions"]

    def skip(self, texts: str | Iterable[str]) -> None:
        self._post("skips", texts=one_or_several(texts))

    def unskip(self, texts: str | Iterable[str]) -> None:
        self._post("skips/withdraw", texts=one_or_several(texts))

    def skipped(self) -> list[str]:
        return self._get("skips")["skipped"]

    def teach(self, answers: "Labelled", public: bool = False, **options: Any) -> int:
        """Return the version that has the answers. Paths are read here. Options are `Engine`'s."""
        return self._post_labelled("answers", answers, {"public": public}, **options)["version"]

    def values(self, slot: str | None = None) -> list[dict[str, Any]]:
        """Each slot's type and count of values, or with `slot` its own `entries` as well."""
        return self._get("values", slot=slot)["slots"]

    def set_values(
        self, slot: str, entries: "Entries | PathLike[str]", *, report: Any = log.warning
    ) -> int:
        """Replace a slot's catalogue. A table's path is read here."""
        from ablstream.teach.catalogues import read_entries

        if isinstance(entries, PathLike):
            entries = read_entries(entries, slot, report=report)
        return self._post("edits/set_values", report, slot=slot, entries=dict(entries))["version"]

    def set_type(self, slot: str, type: str, language: str = "en") -> int:
        return self._post("edits/set_type", slot=slot, type=type, language=language)["version"]

    def remove_values(self, slot: str) -> int:
        return self._post("edits/remove_values", slot=slot)["version"]

    def rename(self, old: str, new: str, kind: str | None = None) -> int:
        return self._post("edits/rename", old=old, new=new, kind=kind)["version"]

    def answers(self, since: int | None = None) -> list[dict[str, Any]]:
        """Like `withdraw`, this needs the edit token or the owner's."""
        return self._get("answers", since=since)["answers"]

    def withdraw(self, texts: str | Iterable[str]) -> int:
        return self._post("answers/withdraw", texts=one_or_several(texts))["version"]

    def accuracy(self) -> dict[str, Any]:
        """Scores of the guesses for the newest answers, each made before its answer was taken."""
        return self._get("accuracy", takes=None)

    def estimate(self, trend: bool = False) -> dict[str, Any]:
        """How the newest snapshot's actions will turn out on ordinary traffic."""
        return self._get("estimate", takes=None, trend=trend)

    def test(
        self, labelled: "Labelled", version: int | None = None, **options: Any
    ) -> dict[str, Any]:
        """Scores of the served snapshot, or `version`, on labelled utterances."""
        return self._post_labelled("test", labelled, {"version": version}, **options)

    def publish(self) -> int:
        """Publish now, if anything has changed, and return the newest version."""
        return self._post("snapshots")["version"]

    def hold(self, version: int) -> None:
        """Serve `version` as the latest until `release`."""
        self._post("hold", version=version)

    def held(self) -> int | None:
        return self._get("hold")["held"]

    def release(self) -> None:
        self._post("release")

    def _get(self, path: str, takes: float | None = 0, **query: Any) -> Any:
        return self._connection.ask("GET", f"/v1/{path}", params=query, takes=takes)

    def _post_labelled(
        self, path: str, labelled: Any, query: Any, report: Any = log.warning, **reading: Any
    ) -> dict[str, Any]:
        if isinstance(labelled, Mapping):
            raise TypeError("expected a list of answers, not one answer")
        if not isinstance(labelled, str | bytes):
            given: list[Any] = [labelled] if isinstance(labelled, PathLike) else list(labelled)
            if any(isinstance(each, PathLike) for each in given):
                from ablstream.teach.files import gather

                given, reading = gather(given, **reading), {}
            labelled = "".join(f"{json.dumps(dict(each), default=str)}\n" for each in given)
        content = labelled.encode(errors="surrogatepass") if isinstance(labelled, str) else labelled
        if len(content) > MAX_BODY_BYTES:  # as answers with their places may be
            content = gzip.compress(content, 1)
        return self._send(path, content, report, params=query | reading)

    def _post(self, path: str, report: Any = log.warning, **fields: Any) -> dict[str, Any]:
        return self._send(path, json.dumps(fields), report)

    def _send(self, path: str, content: str | bytes, report: Any, **options: Any) -> dict[str, Any]:
        # An edit is answered once a snapshot shows it, however long learning takes.
        answer = self._connection.ask("POST", f"/v1/{path}", content=content, takes=None, **options)
        for note in answer.pop("notes", ()):
            report(note)
        return answer


def _parts(texts: Iterable[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for text in texts:
        # This much is rejected as too large all the same, and cannot sink its whole request.
        part.append(text[: MAX_RECORD_BYTES + 1])
        size += len(text) + 16
        if size >= BATCH_BYTES:
            yield part
            part, size = [], 0
    if part:
        yield part
