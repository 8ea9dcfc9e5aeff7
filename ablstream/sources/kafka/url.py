"""kafka://HOST:PORT/TOPIC. No error quotes a URL: someone may have put a password in it."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl

from ablstream.config import NO_CREDENTIALS
from ablstream.errors import SettingsError

_SERVER = r"(?:[\w.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?"
_URL = r"kafka://(?P<servers>[^/]+)/(?P<topic>[\w.-]{1,249})/?(?:\?(?P<query>.*))?"
_PARAMETERS = {"start": "earliest|latest", "resume": "[0-9a-f]{8}", "api_version": r"\d\.\d\d?"}
_FLAGS = re.ASCII | re.IGNORECASE
_DEFAULT_PORT = 9092

_FORM = "A Kafka address is kafka://HOST:PORT/TOPIC, with commas between several HOST:PORT."


@dataclass(frozen=True)
class KafkaUrl:
    servers: str
    topic: str
    from_latest: bool = False
    resume: str | None = None
    api_version: tuple[int, ...] | None = None

    @classmethod
    def parse(cls, spec: str) -> "KafkaUrl":
        if "@" in spec:
            raise SettingsError(NO_CREDENTIALS)
        parts = re.fullmatch(_URL, spec, _FLAGS)
        if parts is None:
            raise SettingsError(_FORM)
        query = dict(parse_qsl(parts["query"] or "", keep_blank_values=True))
        for name, value in query.items():
            if name not in _PARAMETERS or not re.fullmatch(_PARAMETERS[name], value):
                raise SettingsError(
                    "A Kafka address takes only start=earliest|latest, resume=CODE and "
                    f"api_version=X.Y. {NO_CREDENTIALS}"
                )
        version = query.get("api_version")
        return cls(
            servers=",".join(map(_with_port, parts["servers"].split(","))),
            topic=parts["topic"],
            from_latest=query.get("start") == "latest",
            resume=query.get("resume"),
            api_version=tuple(map(int, version.split("."))) if version else None,
        )

    def __str__(self) -> str:
        return f"kafka://{self.servers}/{self.topic}"


def _with_port(server: str) -> str:
    parts = re.fullmatch(_SERVER, server, _FLAGS)
    if parts is None or not 0 < int(parts["port"] or _DEFAULT_PORT) < 2**16:
        raise SettingsError(_FORM)
    return server if parts["port"] else f"{server}:{_DEFAULT_PORT}"
