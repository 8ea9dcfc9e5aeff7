"""A real HAProxy before real replicas, with the shipped configuration."""

import re
import subprocess
from contextlib import suppress

import httpx

from ablstream import Engine
from tests.brokers import free_port
from tests.deploy.tools import DEPLOY, tool
from tests.processes import Replica, wait_until
from tests.serve.home import answers


def test_only_ready_replicas_are_asked_and_one_may_die(tmp_path):
    haproxy, shipped = tool("haproxy"), DEPLOY / "haproxy/haproxy.cfg"
    file, address = tmp_path / "grammar.msgpack", f"127.0.0.1:{free_port()}"
    with Engine() as engine:
        file.write_bytes(engine.teach(answers()).to_bytes())

    def ask():
        with suppress(httpx.ConnectError):
            url = f"http://{address}/v1/parse"
            return httpx.post(url, content="hi", trust_env=False, verify=False).status_code

    away = f"http://127.0.0.1:{free_port()}"
    with Replica(file) as first, Replica(file) as second, Replica(away) as unready:
        hosts = (replica.url.removeprefix("http://") for replica in (first, second, unready))
        servers = "\n".join(f"server r{number} {host}" for number, host in enumerate(hosts))
        config = re.sub("server-template .*", servers, shipped.read_text())
        config = re.sub(r"resolvers compose\n.*", "", config).replace(" :8642", f" {address}")
        (tmp_path / "haproxy.cfg").write_text(config)
        with subprocess.Popen([haproxy, "-f", tmp_path / "haproxy.cfg"]) as balancer:
            try:
                wait_until(lambda: {ask() for _ in range(6)} == {200})
                assert all(
                    "/v1/parse" in each.http.get("/metrics").text for each in (first, second)
                )
                first.kill()
                assert {ask() for _ in range(20)} == {200}
            finally:
                balancer.kill()
