"""Serving the game to this machine alone."""

import errno
import logging
import socket

import waitress

from counterplay.core.errors import InputError, check_range
from counterplay.web.app import create_app

LOOPBACK = "127.0.0.1"
# The app explains its own, lower limit. Past this one a body is not even read.
_MAX_BUFFERED_BYTES = 2**16
_THREADS = 16  # Tabs that wait for the compiler hold one each, and must still hear that the server is alive.


class Server:
    """Listens on loopback from the moment it is made. Port 0 takes any free port."""

    def __init__(self, port: int) -> None:
        check_range("The port", port, 0, 65535)
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            cause = (
                "is already in use" if error.errno == errno.EADDRINUSE else f"is refused: {error.strerror}"
            )
            raise InputError(
                f"Port {port} {cause}. Give another with --port, or 0 for any free one."
            ) from None
        self.url = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}/"

    def run(self) -> None:
        """Serves until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns whenever a request waits.
        with self._socket:
            options = {"sockets": [self._socket], "max_request_body_size": _MAX_BUFFERED_BYTES}
            waitress.create_server(create_app(), threads=_THREADS, **options).run()
