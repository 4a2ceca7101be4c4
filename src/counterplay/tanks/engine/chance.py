"""The game's random orders. Whatever takes part gets a rank: drawn in play, looked up in a replay."""

from counterplay.core.compiling import inlined, kernel
from counterplay.core.streams import random_uniform
from counterplay.tanks.engine.rules import MAX_BULLETS
from counterplay.tanks.engine.state import Battle, Bullet


@inlined
def draw_rank(battle: Battle, recorded: int) -> float:
    return float(recorded) if battle.scripted else random_uniform(battle)


@kernel
def scripted_place(battle: Battle, bullet: Bullet) -> int:
    """Where the recording lists this bullet; 0 in play."""
    if battle.scripted:
        for place in range(MAX_BULLETS):
            if battle.script.bullet_serials[place] == bullet.serial:
                return place
    return 0


@inlined
def join_queue(battle: Battle, length: int, index: int, rank: float) -> None:
    """Inserts `index` among the first `length` entries of the queue, keeping them sorted by rank."""
    queue = battle.queue
    place = length
    while place > 0 and queue[place - 1].rank > rank:
        queue[place] = queue[place - 1]
        place -= 1
    queue[place].index, queue[place].rank = index, rank
