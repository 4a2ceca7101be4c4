"""The tank game."""
