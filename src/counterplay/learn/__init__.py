"""Policies, PPO and meta-learners. Knows no game."""
