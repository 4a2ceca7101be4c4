"""Surfer, the bot that learns during a battle."""

from counterplay.tanks.bots.programs.surfer_gun import Gunner
from counterplay.tanks.bots.programs.surfer_moves import Dodger
from counterplay.tanks.bots.robot import Event


class Surfer(Gunner, Dodger):
    """Learns where its enemies dodge to and where they aim, and surfs the waves of their bullets."""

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
