"""Tournaments: who meets whom, playing in either engine, resuming, and standings."""
