"""Robots written as programs. docs/bots.md shows how to write one."""

from counterplay.tanks.bots.robot import AdvancedRobot, Event, Robot, TeamRobot, kept, wrap

__all__ = ["AdvancedRobot", "Event", "Robot", "TeamRobot", "kept", "wrap"]
