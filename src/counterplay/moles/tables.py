"""Reading a table of losses as spreadsheets, pandas and R write one."""

import csv
from pathlib import Path
from typing import NamedTuple

from counterplay.core.errors import InputError

_INDEX_HEADINGS = {"", "index", "round", "step", "t", "time", "row", "id", "#"}


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_losses(path: Path) -> list[list[float]]:
    """A row a round. Skips blank lines, titles, a header and a column that numbers or names the rounds."""
    rows = _read_rows(path)
    start = next((place for place, row in enumerate(rows) if any(map(_is_number, row.cells))), None)
    if start is None:
        raise InputError(f"{path} has no losses. Write a row a round, with commas between the holes.")
    header, rows = rows[start - 1].cells if start else [], rows[start:]
    if len(header) != len(rows[-1].cells):
        header = []  # A title.
    if not _is_number(rows[0].cells[0]) and len(rows) > 1 and not header:
        is_labelled = not _is_number(rows[1].cells[0])
        if _numbers_the_holes(rows[0].cells[1:]) and not (is_labelled and rows[0].cells[0]):
            header = rows.pop(0).cells
    if len(rows[0].cells) > 1 and _has_index(header, [row.cells[0] for row in rows]):
        rows = [Row(line, cells[1:]) for line, cells in rows]
    if not header and len(rows) > 1 and _numbers_the_holes(rows[0].cells):
        if len(rows[0].cells) <= 2 and rows[0].cells[0] == "0":
            _refuse_if_unclear(path, rows)
        del rows[0]
    return [_losses(row, len(rows[0].cells), path) for row in rows]


def _read_rows(path: Path) -> list[Row]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
        last = next((line for line in reversed(lines) if line.strip()), "")
        delimiter = next((mark for mark in ";\t" if mark in last.strip() and ",\t" not in last), ",")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not comma-separated text. Save it as CSV in UTF-8.") from None
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells]


def _numbers_the_holes(cells: list[str]) -> bool:
    firsts = (0, 1) if len(cells) > 1 else (0,)
    return any(cells == [str(first + hole) for hole in range(len(cells))] for first in firsts)


def _has_index(header: list[str], column: list[str]) -> bool:
    if header and header[0].casefold() in _INDEX_HEADINGS:
        return True
    if not any(map(_is_number, column)):
        return len(column) > 1
    return any(column == [str(first + row) for row in range(max(len(column), 3 - first))] for first in (0, 1))


def _refuse_if_unclear(path: Path, rows: list[Row]) -> None:
    """A writer that puts a point in every loss would have put one in this row too."""
    if any(cell.isdigit() for row in rows[1:] for cell in row.cells):
        raise InputError(
            f"{path}, line {rows[0].line}: {','.join(rows[0].cells)} may be a header or a round of losses."
            " Give the table a header of words, such as a,b: in its place if it is one, and above it if not."
        )


def _losses(row: Row, width: int, path: Path) -> list[float]:
    for cell in row.cells:
        if not (_is_number(cell) and 0 <= _as_number(cell) <= 1):
            raise InputError(
                f"{path}, line {row.line}: {cell!r:.40} is not a loss. Write numbers from 0 to 1, between"
                " commas, semicolons or tabs. A first column may count the rounds from 0 or 1."
            )
    if len(row.cells) != width:
        raise InputError(
            f"{path}, line {row.line} has {len(row.cells)} values where the first round has {width}."
        )
    return list(map(_as_number, row.cells))


def _as_number(cell: str) -> float:
    """No loss has a separator of thousands, so a comma within a cell is a decimal one."""
    return float(cell.replace(",", "."))


def _is_number(cell: str) -> bool:
    try:
        _as_number(cell)
    except ValueError:
        return False
    return True
