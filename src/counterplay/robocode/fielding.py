"""The Java robots that play for a side in the real game."""

import hashlib
import re
import uuid
import zipfile
from collections.abc import Sequence

from counterplay.core.errors import InputError
from counterplay.robocode.home import RELAY
from counterplay.robocode.install import Location
from counterplay.robocode.robots import JavaRobot
from counterplay.tanks.bots.build import CompiledBot, build
from counterplay.tanks.bots.digests import code_digest, files_digest
from counterplay.tanks.bots.programs import SAMPLE_BOTS
from counterplay.tanks.brain.pilot.policy import Policy
from counterplay.tanks.play.arena import Driver
from counterplay.tanks.play.sides import Side


def java_team(side: Side, location: Location = None) -> list[JavaRobot]:
    """Sample bots are the game's own, and other drivers are exported.

    A jar cannot hold a line-up, whose policies change between rounds. Relay robots stand in for those.
    """
    first, *others = (
        [
            RELAY if isinstance(driver, Policy) and len(side.teams) > 1 else _as_sample(driver)
            for driver in team
        ]
        for team in side.teams
    )
    if any(team != first for team in others):
        raise InputError(f"In the real game only runs can take turns, and {side.name} changes its bots.")
    ours = [driver for driver in first if not isinstance(driver, JavaRobot)]
    exported = iter(_exported(ours, location) if ours else ())
    return [driver if isinstance(driver, JavaRobot) else next(exported) for driver in first]


def _as_sample(driver: Driver) -> Driver:
    name = getattr(driver, "__name__", "")
    return JavaRobot(name=f"sample.{name}") if SAMPLE_BOTS.get(name) is driver else driver


def _exported(drivers: Sequence[Driver], location: Location) -> list[JavaRobot]:
    from counterplay.robocode.export import export_team  # Battles between jars need no translator.

    short = re.sub(r"[^A-Za-z0-9]", "", getattr(drivers[0], "__name__", "Learner")).lstrip("0123456789")
    # The game tells robots apart by class and version, and two of ours may bear one name.
    name, version = f"counterplay.{short[:1].upper() + short[1:24] or 'Bot'}", team_digest(drivers)[:12]
    jar = export_team(drivers, name, version, location)
    if len(drivers) == 1:
        return [JavaRobot(name=f"{name} {version}", jar=jar)]
    team = zipfile.Path(jar, f"{name.replace('.', '/')}.team").read_text()
    [members] = re.findall(r"^team\.members=(.*)", team, re.MULTILINE)
    return [JavaRobot(name=member, jar=jar) for member in members.split(",")]


def team_digest(drivers: Sequence[Driver]) -> str:
    """Changes with anything that could change how the team plays."""
    return digest_of(*(digest_of(*_essentials(driver)) for driver in drivers))


def digest_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else ascii(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:32]


def _essentials(driver: Driver) -> tuple[object, ...]:
    if isinstance(driver, JavaRobot):
        return driver.name, driver.jar.read_bytes() if driver.jar else b""
    if isinstance(driver, Policy):
        return driver.controls, driver.packed[0].tobytes()
    if not isinstance(driver, type):
        return (driver,)
    bot = build(driver)
    if isinstance(bot, CompiledBot):
        return (
            code_digest(bot.translation),
            bot.fresh_memory().tobytes(),
            driver.advanced,
            driver.shares_scans,
        )
    # Of a plain class that came from no file of its own, nothing can be known to have stayed the same.
    return (uuid.uuid4() if bot.authors_digest() == files_digest([]) else bot.authors_digest(),)
