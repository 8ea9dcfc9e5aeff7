"""From HOST:PORT to a listening socket."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ablstream.errors import DaemonError


@dataclass(frozen=True)
class Address:
    host: str  # as it was written
    family: socket.AddressFamily
    resolved: tuple[Any, ...]
    flag: str  # that gave it

    @classmethod
    def parse(cls, listen: str, flag: str = "--listen") -> "Address":
        advice = f"{flag} takes HOST:PORT, such as 127.0.0.1:8642 or [::1]:8642, not {listen!r}"
        try:
            parts = urlsplit(f"//{listen}")
            host, port = parts.hostname, parts.port
            if not host or port is None or parts.netloc != listen:
                raise DaemonError(advice)
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except ValueError:
            raise DaemonError(advice) from None
        except OSError as error:
            raise DaemonError(f"Cannot listen on {listen}: {error.strerror}") from None
        # Of a name with both kinds of address, IPv4 is the one that every client tries.
        family, _, _, _, resolved = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(host, family, resolved, flag)

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.resolved[0]).is_loopback

    def with_port(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def bind(self) -> socket.socket:
        """Listen with SO_REUSEADDR, so that a restart need not wait for old connections."""
        try:
            listener = socket.create_server(
                self.resolved, family=self.family, backlog=2048, dualstack_ipv6=self.host == "::"
            )
        except (OSError, ValueError) as error:
            where = self.with_port(self.resolved[1])
            cause = getattr(error, "strerror", str(error)).partition(" (")[0]
            raise DaemonError(f"Cannot listen on {where}: {cause} (see {self.flag})") from None
        # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
