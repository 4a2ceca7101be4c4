"""The mole game in a browser."""

from counterplay.web.app import create_app
from counterplay.web.server import Server

__all__ = ["Server", "create_app"]
