import json
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from counterplay import InputError
from counterplay.web import app, create_app

AS_MOLE = {"hammer": "round-robin", "mole": "human"}
WATCHING = {"hammer": "round-robin", "mole": "uniform"}


@pytest.fixture
def client():
    return create_app().test_client()


def start(client, players=AS_MOLE, **extra):
    return client.post("/api/games", json=players | extra).json["id"]


def move(client, game, **body):
    return client.post(f"/api/games/{game}/rounds", json=body)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('{"hammer": "exp33", "mole": "human"}', "Did you mean exp3?"),
        ('{"hammer": "human", "mole": "mine.py"}', "Unknown mole"),
        ('{"hammer": "human", "mole": "human"}', "must be a machine"),
        ('{"hammer": "exp3"}', "mole: Field required"),
        ('{"hammer": 3, "mole": "human"}', "hammer: Input should be a valid string"),
        ("[]", "should be an object"),
        ("{", "Invalid JSON"),
        ("[" * 1000, "Invalid JSON"),
        (b"\xff", "Invalid JSON"),
    ],
)
def test_a_bad_new_game_gets_a_reason(client, body, reason):
    reply = client.post("/api/games", data=body, content_type="application/json")
    assert reply.status_code == 400
    assert reason in reply.json["error"]


@pytest.mark.parametrize(
    ("players", "body", "reason"),
    [
        (AS_MOLE, {"hole": 9}, "from 0 to 8"),
        (AS_MOLE, {"hole": -1}, "from 0 to 8"),
        (AS_MOLE, {"hole": True}, "valid integer"),
        (AS_MOLE, {"hole": float("nan")}, "hole"),
        (AS_MOLE, {}, "send a hole"),
        (AS_MOLE, {"hole": 1, "count": 5}, "no count"),
        (AS_MOLE, {"hol": 1}, "hol: Extra"),
        (WATCHING, {"hole": 1}, "no hole"),
        (WATCHING, {"count": 10**9}, "from 1 to 100"),
    ],
)
def test_a_bad_move_gets_a_reason_and_plays_nothing(client, players, body, reason):
    game = start(client, players)
    reply = move(client, game, **body)
    assert reply.status_code == 400
    assert reason in reply.json["error"]
    assert move(client, game, **({"hole": 0} if players is AS_MOLE else {})).json["rounds"] == 1


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"headers": {"Origin": "http://localhost"}}, 201),
        ({"headers": {"Origin": "http://elsewhere.test"}}, 403),
        ({"headers": {"Origin": "http://localhost:9"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"headers": {"Host": "elsewhere.test"}}, 400),
        ({"headers": {"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}}, 400),
        ({"content_type": "text/plain"}, 415),
        ({"data": json.dumps(AS_MOLE) + " " * 1024}, 413),
        ({"method": "GET"}, 405),
        ({"path": "/nowhere"}, 404),
    ],
)
def test_only_its_own_page_is_served(client, changes, status):
    usual = {"path": "/api/games", "method": "POST", "content_type": "application/json"}
    reply = client.open(**usual | {"data": json.dumps(AS_MOLE)} | changes)
    assert reply.status_code == status
    assert reply.json["id" if status == 201 else "error"]
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_the_longest_idle_game_makes_way_and_restarts_take_no_room(client):
    played, idle, restarted = start(client), start(client), start(client)
    for _ in range(app.MAX_GAMES):
        restarted = start(client, replaces=restarted)
    assert move(client, played, hole=0).status_code == 200
    for _ in range(app.MAX_GAMES - 2):
        start(client)
    assert [move(client, game, hole=0).status_code for game in (played, idle, restarted)] == [200, 404, 200]
    assert "Start a new game" in move(client, idle, hole=0).json["error"]


def test_a_game_can_be_looked_at_without_playing_it(client):
    game = start(client)
    assert move(client, game, hole=0).json == client.get(f"/api/games/{game}").json
    assert client.get("/api/games/unknown").status_code == 404


def test_the_status_tells_while_a_game_waits_for_its_machines(client, monkeypatch):
    def refuse(*_):
        assert client.application.test_client().get("/api/status").json == {"compiling": True}
        raise InputError("No such machine.")

    monkeypatch.setattr(app, "Match", refuse)
    assert client.post("/api/games", json=AS_MOLE).status_code == 400
    assert client.get("/api/status").json == {"compiling": False}


def post(url, path, body, headers=None):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("POST", path, body, {"Content-Type": "application/json"} | (headers or {}))
    with connection.getresponse() as reply:
        status, content = reply.status, reply.read()
    connection.close()
    return status, content


def test_the_command_serves_on_loopback_and_counts_simultaneous_moves_once_each(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    game = json.loads(post(url, "/api/games", json.dumps(AS_MOLE))[1])["id"]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: post(url, f"/api/games/{game}/rounds", '{"hole": 0}'), range(40))
    assert sorted(json.loads(content)["rounds"] for _, content in replies) == list(range(1, 41))


def test_a_huge_body_is_refused_before_it_is_sent(url):
    status, content = post(url, "/api/games", None, {"Content-Length": str(10**8)})
    assert status == 413
    assert b"exceeds" in content


def test_a_busy_or_impossible_port_gets_a_clear_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("play", "--port", port)
    assert outcome.code == 2
    assert f"Port {port} is already in use. Give another with --port" in outcome.err
    assert "The port must be from 0 to 65,535" in cli("play", "--port", 70000).err
