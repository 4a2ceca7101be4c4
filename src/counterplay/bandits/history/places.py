"""Where the history model keeps each thing, in the table and in `work`."""

import math

from counterplay.bandits.memory import Layout

LAGS = 128  # Rounds that the model looks back.
LONGEST_PERIOD = 128
RING = 1024  # Rounds remembered, so that a late reward can be put in its setting.

# A cell is a count of plays followed by a sum of rewards. A context or cycle has a cell for each arm.
# A relation says how an arm stands to the past, and all arms share its cells.
CELL = 2
RECENTLY, ALWAYS = range(2)  # The two contexts that ignore the past.
ECHOES = 6  # Each of this many latest moves is also a context by itself.
CONTEXTS, CYCLES, RELATIONS = 10 + ECHOES, 2, 7
MOST_ROWS = 1021  # Of a context or relation. Keys beyond it share rows, so it is prime.

# The model's inputs, in order. Lags also come in blocks, which are learnt sooner.
SHORT_BLOCK, LONG_BLOCK = 4, 16
CELL_INPUTS = CONTEXTS + CYCLES + RELATIONS
CONSTANT = CELL_INPUTS
PLAYED = CONSTANT + 1
PAID = PLAYED + LAGS
SHORT_BLOCKS = PAID + LAGS
LONG_BLOCKS = SHORT_BLOCKS + LAGS // SHORT_BLOCK
# A plain model, of only the cells and the constant, is less noisy where lags tell nothing.
PLAIN = LONG_BLOCKS + LAGS // LONG_BLOCK
INPUTS = PLAIN + CONSTANT + 1

# Columns of the table, after the hedge's loss. Cells follow, and scratch space ends the row.
BIAS, BIAS_SQUARES, FIRST_CELL = range(1, 4)
SCRATCH_COLUMNS = 3
LAG_SCORE, SINCE_PLAYED, SINCE_PAID = range(-SCRATCH_COLUMNS, 0)
MODEL_CHANCES = 1  # A scratch row.

# Places in `work`.
MODEL_LOSS, UNDO_NUMBER, UNDO_BIAS, UNDO_BIAS_SQUARES, OVERALL_CELL = range(5)
WEIGHTS = OVERALL_CELL + CELL
SQUARES = WEIGHTS + INPUTS  # Each weight's summed squared gradients, as AdaGrad keeps.
PLAIN_MERIT = SQUARES + INPUTS  # How far the plain model's recent log loss is below the full one's.
UNDO = PLAIN_MERIT + 1  # All three of those, from before the latest step.
UNDO_SIZE = UNDO - WEIGHTS
MOVES = UNDO + UNDO_SIZE
OUTCOMES = MOVES + RING
PERIOD_MERITS = OUTCOMES + RING
RELATION_CELLS = PERIOD_MERITS + LONGEST_PERIOD + 1
UNSAVED = RELATION_CELLS + RELATIONS * MOST_ROWS * CELL
RADIX, ROWS, PERIODS, COLUMNS = range(UNSAVED, UNSAVED + 4)  # Last, the cell of each context and cycle.
VALUES = COLUMNS + CONTEXTS + CYCLES  # Of the inputs, for one arm.
CELL_PLAYS = VALUES + INPUTS  # What each of that arm's cells holds.
CELL_REWARDS = CELL_PLAYS + CELL_INPUTS
PAST = CELL_REWARDS + CELL_INPUTS  # The `Past` of the latest survey.
WORK_SIZE = PAST + 6

_CELLS_IN_ALL = 2**21


def plan_memory(arms: int) -> tuple[Layout, int, int]:
    """Also the rows that each context has, and the longest period. Many arms get fewer of both."""
    cells = _CELLS_IN_ALL // arms
    rows = max(1, min(cells // (2 * CONTEXTS), 16 * (arms + 1) ** 2 + 1, MOST_ROWS))
    periods = max(1, min(LONGEST_PERIOD, math.isqrt(cells)))
    layout = Layout(
        width=FIRST_CELL + CELL * (CONTEXTS * rows + periods * (periods + 1) // 2) + SCRATCH_COLUMNS,
        work_size=WORK_SIZE,
        memo_size=1,
        scratch_columns=SCRATCH_COLUMNS,
        scratch_size=WORK_SIZE - UNSAVED,
        scratch_rows=2,
    )
    return layout, rows, periods
