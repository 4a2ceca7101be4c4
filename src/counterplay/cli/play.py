"""`counterplay play`"""


def main(port: int = 8765) -> None:
    """Play whack-a-mole in a browser, as the mole or the hammer, or watch two machines.

    Args:
        port: The port on 127.0.0.1 to serve the game on; 0 takes any free one.
    """
    from counterplay.web import Server  # Slow to import, and --help does not need it.

    server = Server(port)
    print(f"Open {server.url} to play. Ctrl-C stops the game.", flush=True)
    server.run()
