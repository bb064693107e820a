from contextlib import closing, contextmanager

import httpx
import pytest
from support.consoles import StillLine

from marble_line.bringup.settings import Settings
from marble_line.common.errors import UsageError
from marble_line.console.access_control import GUESSES_A_MINUTE, MOST_BYTES
from marble_line.console.server import PASSWORD, Server

SECRET = "màrmaro-1234"
OWN = {"X-Marble-Line": "1"}
START = {"action": "start"}


@pytest.fixture
def line():
    return StillLine()


@pytest.fixture
def serve(line, tmp_path):
    @contextmanager
    def serving(**console):
        changes = {"line": {"record": str(tmp_path)}, "console": {"port": 0, **console}}
        with (
            closing(Server(line, Settings().changed(changes))) as server,
            httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client,
        ):
            yield client

    return serving


def test_the_page_itself_commands_the_line_on_loopback(serve, line):
    with serve(names=["Line-1.example"]) as client:
        assert client.base_url.host == "127.0.0.1"
        for host in ("localhost:8080", "line-1.example", "[::1]:8080"):
            headers = OWN | {"Host": host, "Origin": f"http://{host}"}
            assert client.post("/operate", json=START, headers=headers).status_code == 200
        assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]
    assert [(each.action, each.who) for each in line.requests] == [("start", "console")] * 3


def test_a_foreign_origin_or_host_name_moves_nothing(serve, line):
    attempts = [
        ({}, 403),
        (OWN | {"Origin": "http://other.example"}, 403),
        (OWN | {"Origin": "null"}, 403),
        (OWN | {"Origin": "http://127.0.0.1:1"}, 403),
        (OWN | {"Host": "other.example", "Origin": "http://other.example"}, 421),
        (OWN | {"Host": "localhost.other.example"}, 421),
    ]
    with serve() as client:
        for address in ("/operate", "/review", "/teach/train", "/teach/use", "/match"):
            for headers, status in attempts:
                assert client.post(address, json=START, headers=headers).status_code == status
        assert client.get("/live", headers={"Host": "other.example"}).status_code == 421
        assert client.get("/operate?action=start").status_code == 405
        asking = {"Origin": "http://other.example", "Access-Control-Request-Method": "POST"}
        assert client.options("/operate", headers=asking).status_code == 403
    assert line.requests == []


def test_without_the_password_nothing_is_seen_or_moved(serve, line, monkeypatch):
    monkeypatch.setenv(PASSWORD, SECRET)
    with serve() as client:

        def start(**options):
            return client.post("/operate", json=START, **{"headers": OWN} | options).status_code

        for address in ("/", "/live", "/report", "/static/console.js", "/pictures/small/X.jpg"):
            assert client.get(address).status_code == 401
        assert start() == start(auth=("", "")) == start(auth=(SECRET, "wrong")) == 401
        assert start(headers=OWN | {"Authorization": "Basic ?!a"}) == 401
        assert start(auth=("", SECRET), headers=OWN | {"Origin": "http://other.example"}) == 403
        assert line.requests == []
        assert start(auth=("anyone", SECRET)) == 200
        assert [start(auth=("", f"{n}")) for n in range(GUESSES_A_MINUTE)][-1] == 429


def test_any_other_address_needs_a_password(serve, monkeypatch):
    with (
        pytest.raises(UsageError, match=f"needs a password: set {PASSWORD}"),
        serve(address="0.0.0.0"),
    ):
        pass
    monkeypatch.setenv(PASSWORD, "short")
    with pytest.raises(UsageError, match="8 characters or more"), serve():
        pass


def test_a_port_in_use_is_named(serve):
    with (
        serve() as client,
        pytest.raises(UsageError, match=r"change console\.address or console\.port"),
        serve(port=client.base_url.port),
    ):
        pass


def test_bad_requests_are_refused_in_words(serve, line):
    with serve() as client:

        def refusal(address, **body):
            response = client.post(address, json=body, headers=OWN)
            assert response.status_code == 400
            return response.text

        assert "action:" in refusal("/operate", action="use_model", value="any.marble")
        assert "at most 100" in refusal("/operate", action="start", who="x" * 101)
        assert "not a model's digest" in refusal("/teach/use", digest="../other", who="Q")
        assert "no such model" in refusal("/teach/use", digest="abc", who="Q")
        assert "not a JPEG" in client.post("/match", content=b"words", headers=OWN).text
        assert client.post("/match", content=bytes(MOST_BYTES + 1), headers=OWN).status_code == 413
        assert "no production record here" in client.get("/trace").text
        assert client.get("/live?page=line").json()["heard"]  # though there is no record
    assert line.requests == []


def test_the_question_about_a_new_record_s_bays_can_be_answered(serve, line):
    with serve() as client:
        answer = {"action": "bays_empty", "value": "yes"}
        assert client.post("/operate", json=answer, headers=OWN).status_code == 200
    assert [(each.action, each.value) for each in line.requests] == [("bays_empty", "yes")]
