"""Each tank's account of the points it wins and gives away, from which rewards are made."""

from counterplay.core.compiling import inlined, keep_out_of_line, kernel
from counterplay.core.records import Record
from counterplay.tanks.engine import rules
from counterplay.tanks.engine.state import Battle

POINTS_PER_REWARD = 100.0
# A team that is behind must still learn to stay alive, and one far ahead must still fight.
_LEAST_CAUTION, _MOST_CAUTION = 0.35, 0.92


class Account(Record):
    won: float
    given: float
    won_withdrawn: float
    given_withdrawn: float


@inlined
def open_account(account: Account) -> None:
    account.won = account.given = account.won_withdrawn = account.given_withdrawn = 0.0


@kernel
def update_account(account: Account, battle: Battle, index: int) -> None:
    """Won: its score as the paper counts it. Given: damage from enemies, and the points for its death."""
    keep_out_of_line()
    tank, score = battle.tanks[index], battle.scores[index]
    account.won, account.given = score.survival + score.last_survivor + score.bullet_damage, 0.0
    for other in range(battle.tank_count):
        enemy = battle.tanks[other]
        account.given += battle.tallies[other, index]
        if enemy.side != tank.side and enemy.alive and not tank.alive:
            account.given += rules.SURVIVAL_POINTS + battle.scores[other].last_survivor


@inlined
def withdraw(account: Account, all_won: float, all_given: float) -> tuple[float, float]:
    won, given = all_won - account.won_withdrawn, all_given - account.given_withdrawn
    account.won_withdrawn, account.given_withdrawn = all_won, all_given
    return won / POINTS_PER_REWARD, given / POINTS_PER_REWARD


def caution_for(own_points: float, their_points: float) -> float:
    """The c for which the reward (1 - c) won - c given raises the score share.

    The share s = A / (A + B) changes in proportion to (1 - s) dA - s dB, so c is the share itself.
    """
    share = (own_points + 1) / (own_points + their_points + 2)
    return float(min(max(share, _LEAST_CAUTION), _MOST_CAUTION))
