"""The figures, as named tables that can be pasted into the docs."""

import sys
from collections import defaultdict
from typing import Any

Row = dict[str, Any]


class Report:
    def __init__(self) -> None:
        self.tables: dict[str, list[Row]] = defaultdict(list)

    def add(self, table: str, row: Row) -> None:
        self.tables[table].append(row)
        cells = (f"{column} {_cell(value)}" for column, value in row.items())
        print(f"{table}: {', '.join(cells)}", file=sys.stderr)

    def markdown(self) -> str:
        return "\n\n".join(f"## {name}\n\n{_table(rows)}" for name, rows in self.tables.items())


def _table(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([_cell(row.get(column)) for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.rjust, line, widths))} |" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.{2 if value < 10 else 1}f}"
    return f"{value:,}" if isinstance(value, int) else value or ""


def token_f(scores: dict[str, Any]) -> Row:
    score = scores.get("token_fscore")
    return {"token F": None if score is None else 100.0 * score}
