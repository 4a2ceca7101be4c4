"""The mole game's server and page."""
