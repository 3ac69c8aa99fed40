"""A table of results, for a terminal, a web page, LaTeX or a spreadsheet."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import pandas as pd

from games.csv_text import spreadsheet_safe

Format = str | Callable[[Any], str]  # a format specification, "" for text, or a function
LONG_TEXT = 24
WRAPPED = r">{\raggedright\arraybackslash}p{0.24\linewidth}"
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # not options of the \\ before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "∞": r"$\infty$", "–": "--"}
)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def latex_safe(text: str) -> str:
    return " ".join(text.split()).translate(LATEX)


def csv_text(frame: pd.DataFrame) -> str:
    """In full precision, with names that Stata and R take as they are, and no formulas."""
    safe = frame.map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
    names = [re.sub(r"\W+", "_", str(name)).strip("_").lower()[:32] for name in frame]
    return safe.to_csv(index=False, header=names, lineterminator="\n")


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` gives the heading and format of each column of `frame` that is shown."""

    name: str
    caption: str
    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, Format]]
    note: str = ""
    bold: pd.DataFrame | None = None  # True where a cell stands out
    once: tuple[str, ...] = ()  # columns shown only in the first of the rows that they head

    def head(self, rows: int) -> "Table":
        bold = None if self.bold is None else self.bold.head(rows)
        return replace(self, frame=self.frame.head(rows), bold=bold)

    def cells(self) -> pd.DataFrame:
        """The shown columns as text. A column with nothing in it is left out."""
        shown = {
            name: [_text(cell, form) for cell in self.frame[name]]
            for name, (_, form) in self.columns.items()
            if name in self.frame
        }
        table = pd.DataFrame({name: cells for name, cells in shown.items() if any(cells)})
        if heads := list(self.once):
            table.loc[table.duplicated(heads), heads] = ""
        return table

    def _rows(self, safe: Callable[[str], str], strong: str) -> tuple[list[list[str]], str]:
        """The headings and then the rows, and each column's alignment: l or r."""
        cells = self.cells().map(safe)
        if self.bold is not None:
            marks = self.bold.reindex(columns=cells.columns, fill_value=False).to_numpy()
            cells = cells.mask(marks, cells.map(strong.format))
        headings = [safe(self.columns[name][0]) for name in cells]
        sides = "".join("r" if self.columns[name][1] else "l" for name in cells)
        return [headings, *cells.to_numpy().tolist()], sides

    def __str__(self) -> str:
        rows, sides = self._rows(str, "{}")
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        forms = (
            f"{{:{'>' if side == 'r' else '<'}{n}}}" for side, n in zip(sides, widths, strict=True)
        )
        line = "  ".join(forms)
        return "\n".join(line.format(*row).rstrip() for row in rows)

    def html(self, label: str = "") -> str:
        (headings, *rows), sides = self._rows(escape, "<strong>{}</strong>")

        def line(row: list[str], tag: str) -> str:
            cells = zip(row, sides, strict=True)
            return "".join(f'<{tag} class="{side}">{cell}</{tag}>' for cell, side in cells)

        body = "\n".join(f"<tr>{line(row, 'td')}</tr>" for row in rows)
        return (
            f"<table><caption>{label}{escape(self.caption)}</caption>\n"
            f"<thead><tr>{line(headings, 'th')}</tr></thead>\n<tbody>{body}</tbody></table>"
        )

    def latex(self) -> str:
        (headings, *rows), sides = self._rows(latex_safe, r"\textbf{{{}}}")
        lengths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
        sides = "".join(
            WRAPPED if side == "l" and length > LONG_TEXT else side
            for side, length in zip(sides, lengths, strict=True)
        )
        lines = [
            r"% Needs \usepackage{array,booktabs}",
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex_safe(self.caption)}}}\label{{tab:{self.name}}}",
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            " & ".join(headings) + r" \\ \midrule",
            *(" & ".join(row) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip\parbox{{\linewidth}}{{{latex_safe(self.note)}}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _text(cell: Any, form: Format) -> str:
    if pd.isna(cell):
        return ""
    if not form:
        return str(cell)
    text = form(cell) if callable(form) else format(cell, form)
    return re.sub(r"(?<!e)-", "−", text).replace("inf", "∞")
