"""Each file passes its own tool, and agrees with the product."""

import os
import re
import subprocess
import sys
from dataclasses import fields

import kubernetes_validate
import pytest
import yaml

from ablstream.config import Settings
from tests.deploy.tools import DEPLOY, tool

TOKENS = {f"ABLSTREAM_{role}_TOKEN": role.lower() for role in ("READ", "FEED", "EDIT")}


def test_every_variable_is_a_setting():
    text = "".join(path.read_text() for path in DEPLOY.rglob("*") if path.is_file())
    named = {name.lower() for name in re.findall(r"ABLSTREAM_([A-Z_]+)", text)}
    assert {"state", "source"} <= named <= {field.name for field in fields(Settings)}


def test_memory_limits_leave_room_above_the_default_budget():
    for name in ["compose.yaml", "kubernetes/statefulset.yaml", "systemd/ablstream.service"]:
        limits = re.findall(
            r"(?:mem_limit: |memory: |MemoryMax=)(\d+)[mM]", (DEPLOY / name).read_text()
        )
        assert min(map(int, limits)) > Settings().memory_mb


def test_the_image_copies_what_exists_and_compiles_as_its_own_user():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    copied = " ".join(re.findall(r"^COPY (\w.*) /\S+$", dockerfile, re.MULTILINE)).split()
    allowed = re.findall(r"!(\S+)", (DEPLOY / "Dockerfile.dockerignore").read_text())
    assert sorted(copied) == sorted(allowed)
    assert all((DEPLOY.parent / name).exists() for name in copied)
    assert dockerfile.index("USER 10001") < dockerfile.index("RUN ablstream demo")


def test_compose_accepts_its_file_only_with_the_tokens():
    compose = tool("docker-compose", required_in_ci=False)  # Debian 12 has only version 1
    if subprocess.check_output([compose, "version", "--short"]).startswith(b"1."):
        pytest.skip("needs docker-compose 2 or later")
    command = [compose, "-f", DEPLOY / "compose.yaml", "config"]
    bare = {"PATH": os.environ["PATH"], "GRAFANA_PASSWORD": "password"}
    assert b"_TOKEN" in subprocess.run(command, env=bare, capture_output=True).stderr
    services = yaml.safe_load(subprocess.check_output(command, env=bare | TOKENS))["services"]
    assert TOKENS.items() <= services["ablstream"]["environment"].items()
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        mounts = [mount for mount in service.get("volumes", []) if mount["type"] == "bind"]
        assert all(os.path.exists(mount["source"]) for mount in mounts)


@pytest.mark.parametrize(
    "path", sorted(DEPLOY.glob("kubernetes/*.yaml")), ids=lambda path: path.name
)
def test_kubernetes_objects_fit_the_schema(path):
    objects = list(yaml.safe_load_all(path.read_text()))
    assert {"StatefulSet", "Deployment"} & {each["kind"] for each in objects}
    for each in objects:
        kubernetes_validate.validate(each, kubernetes_validate.latest_version(), strict=True)


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "ablstream.service"
    text = (DEPLOY / "systemd" / unit.name).read_text()
    unit.write_text(text.replace("/opt/ablstream/bin/ablstream", f"{sys.executable} -m ablstream"))
    verified = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True)
    assert (verified.returncode, unit.name.encode() in verified.stderr) == (0, False)
