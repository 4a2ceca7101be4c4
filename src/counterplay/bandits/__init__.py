"""Adversarial bandits."""
