"""Whack-a-mole."""
