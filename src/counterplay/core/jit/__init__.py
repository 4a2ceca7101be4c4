"""Everything that reaches below Numba's `njit`, or into llvmlite. No other package may, and ruff checks it.

A new release of either library needs a look at these files alone.
"""
