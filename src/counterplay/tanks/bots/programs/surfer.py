"""Surfer, the bot that learns during a battle."""

from counterplay.tanks.bots.programs.surfer_gun import Gunner
from counterplay.tanks.bots.programs.surfer_moves import Dodger
from counterplay.tanks.bots.robot import Event
from counterplay.tanks.engine.rules import RAM_DAMAGE, bullet_damage


class Surfer(Gunner, Dodger):
    """Learns where its enemies dodge to and where they aim, and surfs the waves of their bullets."""

    async def run(self) -> None:
        self.free_gun()
        self.free_radar()
        while True:
            self.note_self()
            self.take_stock()
            self.work_tracks()
            self.work_gun()
            self.turn_radar()
            await self.wait()

    def on_scan(self, event: Event) -> None:
        self.sight(event, event.time)

    def on_report(self, event: Event) -> None:
        self.sight(event, event.time - 1)

    def on_robot_death(self, event: Event) -> None:
        track = self.tracks[event.other]
        track.known, track.dead = False, True

    # Each change of an enemy's energy that has another cause must be kept from looking like a shot.

    def on_bullet_hit(self, event: Event) -> None:
        self.tracks[event.other].energy -= bullet_damage(event.power)

    def on_hit_by_bullet(self, event: Event) -> None:
        self.tracks[event.other].energy += 3 * event.power
        self.learn_from_hit(event)

    def on_hit_robot(self, event: Event) -> None:
        self.tracks[event.other].energy -= RAM_DAMAGE
        self.must_plan |= event.at_fault
