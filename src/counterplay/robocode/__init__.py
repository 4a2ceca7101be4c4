"""The link to the real Java game."""
