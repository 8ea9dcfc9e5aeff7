"""From HOST:PORT to a listening socket."""

import ipaddress
import socket
from urllib.parse import urlsplit

from ablstream.errors import DaemonError


class Listener:
    """Listens with SO_REUSEADDR, so that a restart need not wait for old connections."""

    def __init__(self, address: str, flag: str) -> None:
        advice = f"{flag} takes HOST:PORT, such as 127.0.0.1:8642 or [::1]:8642, not {address!r}"
        try:
            parts = urlsplit(f"//{address}")
            if not parts.hostname or parts.port is None or parts.netloc != address:
                raise DaemonError(advice)
            self.host = parts.hostname  # as it was written
            found = socket.getaddrinfo(self.host, parts.port, type=socket.SOCK_STREAM)
            # Of a name with both kinds of address, IPv4 is the one that every client tries.
            family, *_, resolved = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            is_dual = self.host == "::" and socket.has_dualstack_ipv6()
            self.socket = socket.create_server(
                resolved, family=family, backlog=2048, dualstack_ipv6=is_dual
            )
        except ValueError:
            raise DaemonError(advice) from None
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise DaemonError(f"Cannot listen on {address}: {cause} (see {flag})") from None
        # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self.socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(bound).is_loopback
        self.address = f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"
