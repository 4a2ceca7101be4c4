"""The sections of everything.py."""
