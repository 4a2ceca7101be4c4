"""Writing bots and policies as Robocode jars that need nothing but the game."""

from counterplay.robocode.export.jars import export_team

__all__ = ["export_team"]
