import socket

import pytest

from ablstream.errors import DaemonError
from tests.serve.served import TOKENS, bearer, serving

ROLES = ("read", "feed", "edit")


@pytest.fixture(scope="module")
def guarded():
    with serving(listen="0.0.0.0:0", **TOKENS) as served:
        yield served


@pytest.mark.parametrize(
    ("tokens", "cause"),
    [
        ({}, "ABLSTREAM_READ_TOKEN, ABLSTREAM_FEED_TOKEN, ABLSTREAM_EDIT_TOKEN"),
        (TOKENS | {"feed_token": " "}, "Set ABLSTREAM_FEED_TOKEN"),
        (TOKENS | {"edit_token": "r-secret\n"}, "must all differ"),
    ],
)
def test_off_loopback_needs_three_different_tokens(tokens, cause):
    with pytest.raises(DaemonError, match=cause) as raised, serving(listen="0.0.0.0:0", **tokens):
        pass
    assert "secret" not in str(raised.value)


def test_each_operation_takes_its_own_token_and_no_other(guarded):
    needed = {}
    tokens = {role: bearer(role) for role in ROLES} | {"owner": guarded.as_owner}
    for path, operations in guarded.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            url = path.replace("{version}", "latest")
            admitted = [
                role
                for role, headers in tokens.items()
                if guarded.http.request(method, url, headers=headers).status_code != 403
            ]
            if guarded.http.request(method, url).status_code != 401:
                admitted = []
            assert {role for each in operation["security"] for role in each} == set(admitted)
            needed[f"{method} {path}"] = admitted
    assert [name for name, roles in needed.items() if not roles] == ["get /healthz", "get /readyz"]
    assert [name for name, roles in needed.items() if roles == ["feed"]] == ["post /v1/sentences"]
    posts = {name for name in needed if name.startswith("post")}
    assert sorted(name for name in posts if needed[name] == ["read"]) == [
        "post /model/parse",
        "post /v1/parse",
        "post /v1/test",
    ]
    assert {name.removeprefix("post /v1/") for name in posts if "owner" in needed[name]} == {
        *("answers", "answers/withdraw", "skips", "skips/withdraw"),
        *("edits/name", "edits/unname", "edits/rename"),
        *("edits/set_values", "edits/set_type", "edits/remove_values"),
    }
    for private in ("suggestions", "answers", "skips"):
        assert needed[f"get /v1/{private}"] == ["edit", "owner"]


def test_a_wrong_token_stores_nothing(guarded):
    wrong = {"Authorization": "Bearer f-secre"}
    response = guarded.http.post("/v1/sentences", content="hello", headers=wrong)
    assert response.status_code == 401
    assert response.headers["www-authenticate"] == 'Bearer realm="feed"'
    assert guarded.engine.status()["sentences"] == 0


def test_off_loopback_any_host_is_served_but_no_foreign_origin(guarded):
    headers = bearer("read") | {"Host": "grammar.example"}
    for origin, status in [("https://grammar.example", 200), ("https://other.example", 403)]:
        response = guarded.http.get("/v1/status", headers=headers | {"Origin": origin})
        assert response.status_code == status


def test_on_loopback_a_token_that_is_set_is_enforced():
    with serving(edit_token=TOKENS["edit_token"]) as served:
        assert served.http.get("/v1/status").status_code == 200
        assert served.http.post("/v1/release").status_code == 401
        assert served.http.post("/v1/release", headers=bearer("edit")).status_code == 200


def test_foreign_origins_and_hosts_are_refused_on_loopback(empty):
    def status(**headers):
        return empty.http.post("/v1/sentences", content="hello", headers=headers).status_code

    for origin in ["http://other.example", "null", "http://127.0.0.1:1", ""]:
        assert status(origin=origin) == 403
    for host in ["other.example", "localhost.example:80", "127.0.0.1.example", "[::1"]:
        assert status(host=host) == status(host=host, origin=f"http://{host}") == 403
    assert empty.engine.status()["sentences"] == 0
    assert status(origin=empty.url) == status(host="LOCALHOST:9") == status(host="[::1]") == 200


@pytest.mark.parametrize("listen", ["8642", ":8642", "localhost", "::1:80", "127.0.0.1:99999"])
def test_a_malformed_address_is_explained(listen):
    with pytest.raises(DaemonError, match="HOST:PORT"), serving(listen=listen):
        pass


def test_a_port_in_use_is_explained_and_a_freed_one_is_taken_at_once():
    with serving() as first:
        listen = first.url.removeprefix("http://")
        first.http.get("/healthz", headers={"Connection": "close"})
        with pytest.raises(DaemonError, match="in use"), serving(listen=listen):
            pass
    with serving(listen=listen) as second:
        assert second.http.get("/healthz").status_code == 200


def test_ipv6_loopback_needs_no_token():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with serving(listen="[::1]:0") as served:
        assert served.url.startswith("http://[::1]:")
        assert served.http.get("/v1/status").status_code == 200
