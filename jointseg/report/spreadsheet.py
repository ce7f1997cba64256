"""CSV files that R, pandas and spreadsheets all read as they are."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np

from jointseg.report.tables import Table

# What a spreadsheet would evaluate. A negative number is left alone.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*(e[+-]?\d+)?$)")


def write_csv(path: Path, table: Table) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_cells(list(table)))
        writer.writerows(zip(*map(_cells, table.values()), strict=True))


def _cells(column: Any) -> list[Any]:
    """Missing values become empty cells, and would-be formulas get a leading apostrophe."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iubf":
        return np.where(np.isnan(column), np.array(None), column).tolist()
    values = list(column)
    risky = {text for text in set(values) if isinstance(text, str) and _FORMULA.match(text)}
    return [f"'{value}" if value in risky else value for value in values] if risky else values
