"""Checking the engine against recordings of the real game."""
