"""What Surfer knows of each tank, and where it points its radar to keep that fresh."""

import numpy as np

from counterplay.tanks.bots.robot import TeamRobot, kept
from counterplay.tanks.brain.ledger import Picture, observe
from counterplay.tanks.brain.targets import choose_target, distance_to, is_known_enemy, turn_radar
from counterplay.tanks.brain.tracking import Track
from counterplay.tanks.engine.state import NOBODY


class Watcher(TeamRobot):
    picture = kept(np.zeros(1, Picture.dtype))
    target: int = NOBODY
    watched: int = NOBODY
    enemies: int = 0  # the known ones
    must_plan = True

    def track(self, other: int) -> Track:
        return self.picture[0].tracks[other]

    def distance_to(self, other: int) -> float:
        return distance_to(self.picture[0], self.tank, other)

    def take_stock(self) -> None:
        picture, enemies = self.picture[0], 0
        observe(picture, self.tank)
        for other in range(self.tank.tank_count):
            enemies += is_known_enemy(picture, self.tank, other)
        self.must_plan |= enemies > self.enemies
        self.enemies, self.target = enemies, choose_target(picture, self.tank, self.target)

    def work_radar(self) -> None:
        self.watched = turn_radar(self.picture[0], self.tank, self.target, self.watched)
