"""The page and its JSON interface.

POST /api/games            `hammer` and `mole`: a machine's name, or "human" for one of them.
                           Optional `replaces`: the `id` of a game to drop.
POST /api/games/ID/rounds  `hole`, 0 to 8, from a person; or `count`, 1 to 100 rounds, between machines.
GET  /api/games/ID         Plays nothing.
GET  /api/status           Answers `compiling`: whether any new game is waiting for its machines.

The first three answer with `rounds`, `hits`, `hit_rate`, `chance`, `luck` (its lowest and highest hit rate),
`regret`, `best_hole`, `best_hole_moles` and `last` (`strike`, `moles`, `hit`, `probabilities`); the first
adds `id`. A bad request gets a 4xx status with the reason in `error`, and plays nothing.
"""

import secrets
import threading
from collections import OrderedDict
from typing import Any, TypeVar

from flask import Flask, Response, abort, render_template, request
from pydantic import BaseModel, ConfigDict, ValidationError
from werkzeug.exceptions import HTTPException

from counterplay.core.errors import InputError
from counterplay.web.machines import HAMMERS, MOLES, OUTGUESSER
from counterplay.web.match import HOLES, Match

MAX_GAMES = 200
MAX_REQUEST_BYTES = 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class NewGame(Message):
    hammer: str
    mole: str
    replaces: str | None = None  # The tab's last game, dropped so that restarts crowd out no other tab.


class Move(Message):
    hole: int | None = None
    count: int = 1


Body = TypeVar("Body", bound=Message)


def create_app() -> Flask:
    app = Flask(__name__)
    # Other host names are refused, or a site could point its own at this machine.
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=["127.0.0.1", "localhost"])
    games: OrderedDict[str, Match] = OrderedDict()  # The longest idle first.
    starting: set[str] = set()
    lock = threading.Lock()

    def find(name: str) -> Match:
        if name not in games:
            abort(404, "The server no longer holds this game. Start a new game.")
        games.move_to_end(name)
        return games[name]

    @app.get("/")
    def page() -> str:
        sides, defaults = {"hammer": HAMMERS, "mole": MOLES}, {"hammer": OUTGUESSER, "mole": "anti-frequency"}
        return render_template("index.html", holes=HOLES, sides=sides, defaults=defaults)

    @app.post("/api/games")
    def start() -> tuple[dict[str, Any], int]:
        asked, name = _read(NewGame), secrets.token_urlsafe(12)
        starting.add(name)
        try:
            match = _ready_match(asked.hammer, asked.mole)
        finally:
            starting.remove(name)
        with lock:
            games.pop(asked.replaces or "", None)
            games[name] = match
            if len(games) > MAX_GAMES:
                games.popitem(last=False)
        return {"id": name, **match.state()}, 201

    @app.post("/api/games/<name>/rounds")
    def play(name: str) -> dict[str, Any]:
        move = _read(Move)
        with lock:
            match = find(name)
            match.play(move.hole, move.count)
            return match.state()

    @app.get("/api/games/<name>")
    def state(name: str) -> dict[str, Any]:
        with lock:
            return find(name).state()

    @app.get("/api/status")
    def status() -> dict[str, Any]:
        return {"compiling": bool(starting)}

    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    return app


def _ready_match(hammer: str, mole: str) -> Match:
    """A twin plays a round first, so that all compiling comes now and none at the first click."""
    twin = Match(hammer, mole)
    twin.play(0 if twin.person else None)
    twin.state()
    return Match(hammer, mole)


def _read(kind: type[Body]) -> Body:
    # Another site's page can send forms and plain text unasked, but not JSON.
    if not request.is_json:
        abort(415, "Send the request with Content-Type: application/json.")
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        abort(413, f"A request may be up to {MAX_REQUEST_BYTES:,} bytes.")
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0] if first['loc'] else 'The request'}: {first['msg']}.") from None


def _refuse_other_sites() -> None:
    if request.origin not in (None, f"{request.scheme}://{request.host}"):
        abort(403, "Only the game's own page may send requests.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
