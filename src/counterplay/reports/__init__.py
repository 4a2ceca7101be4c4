"""Plots, report pages and the replay viewer, from plain data."""
