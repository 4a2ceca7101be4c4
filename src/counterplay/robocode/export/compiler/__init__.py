"""Translates Python that Numba compiles into Java that gives the same numbers. It knows no game."""
