"""Surfer, the bot that learns during a battle."""

from counterplay.tanks.bots.programs.surfer_gun import Gunner
from counterplay.tanks.bots.programs.surfer_moves import Dodger
from counterplay.tanks.bots.robot import Event


class Surfer(Gunner, Dodger):
    """Learns where its enemies dodge to and where they aim, and surfs the waves of their bullets.

    Gun: it remembers its last 512 waves, and fires at the guess factor where the most similar ones met the
        enemy, or along a circle while that hits more often. It holds fire when a teammate is in the way.
    Danger: lies where similar waves hit it before, and at head-on, linear and circular aim as far as those
        explain its hits. After four hits a flattener also avoids where it usually goes.
    Driving: when a wave starts or passes, and at least every 14 turns, it simulates 24 routes for 32 turns
        and takes the cheapest, by the next three waves, distance from other tanks, and walls.
    Radar: it locks on one enemy, and looks at another when news of that one grows stale. A pair share their
        scans and settle on different enemies.
    """

    async def run(self) -> None:
        self.free_gun()
        self.free_radar()
        while True:
            self.take_stock()
            self.find_waves()
            self.work_tracks()
            self.work_gun()
            self.work_radar()
            await self.wait()

    def on_hit_by_bullet(self, event: Event) -> None:
        self.learn_from_hit(event)

    def on_hit_robot(self, event: Event) -> None:
        self.must_plan |= event.at_fault
