"""Symmetric matrices, kept as their lower triangles, row after row."""

import numpy as np

from counterplay.bandits.vectors import summing
from counterplay.core.compiling import inlined, kernel


@inlined
def triangle(size: int) -> int:
    """The cells of a matrix of this size, and so where the next row starts."""
    return size * (size + 1) >> 1


@summing
def dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for place in range(len(one)):
        total += one[place] * other[place]
    return total


@inlined
def add(total: np.ndarray, vector: np.ndarray, factor: float) -> None:
    for place in range(len(total)):
        total[place] += factor * vector[place]


@kernel
def add_square(matrix: np.ndarray, vector: np.ndarray, factor: float) -> None:
    """M += factor × v v'."""
    for row in range(len(vector)):
        if vector[row]:
            add(matrix[triangle(row) : triangle(row + 1)], vector, factor * vector[row])


@kernel
def pair_up(vector: np.ndarray, pairs: np.ndarray) -> None:
    """Fills `pairs` so that v' M v = dot(M, pairs)."""
    for row in range(len(vector)):
        cells, twice = pairs[triangle(row) : triangle(row + 1)], 2.0 * vector[row]
        for place in range(len(cells)):
            cells[place] = twice * vector[place]
        cells[row] = vector[row] * vector[row]


@summing
def multiply(matrix: np.ndarray, vector: np.ndarray, product: np.ndarray) -> None:
    for row in range(len(vector)):
        cells, value, total = matrix[triangle(row) :], vector[row], 0.0
        for place in range(row):
            total += cells[place] * vector[place]
            product[place] += cells[place] * value
        product[row] = total + cells[row] * value


@kernel
def sweep(matrix: np.ndarray, pivot: int, least: float, column: np.ndarray) -> None:
    """Sweeping every pivot leaves the negated inverse. Rounding may not take a pivot below `least`.

    A `least` of 0 leaves the row and column out instead.
    """
    for place in range(len(column)):
        column[place] = matrix[triangle(max(place, pivot)) + min(place, pivot)]
    scale = 1.0 / max(column[pivot], least) if least else 0.0
    add_square(matrix, column, -scale)
    column[pivot] = -1.0
    for place in range(len(column)):
        matrix[triangle(max(place, pivot)) + min(place, pivot)] = column[place] * scale
