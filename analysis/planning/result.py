"""What a power analysis found."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from games.data_folder import check_free, spreadsheet_safe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "difference": "Power to detect the difference",
    "precision": "Chance that an estimate is within its margin",
    "rivals": "Chance that a model is picked",
}
SAMPLE = ["size", "subjects", "cost"]


@dataclass(frozen=True, eq=False, repr=False)
class Power:
    """`table` has a row for each question, design, size and check, with its `chance`."""

    table: pd.DataFrame
    unit: str
    target: float
    seed: int
    currency: str
    notes: Mapping[tuple[str, str], list[str]]  # by question and design

    def answers(self, question: str) -> pd.DataFrame:
        """One question's rows, without the columns of the others."""
        rows = self.table[self.table["question"] == question]
        return rows.dropna(axis=1, how="all").reset_index(drop=True) if len(rows) else rows

    def confusion(self, size: int | None = None, design: str | None = None) -> pd.DataFrame:
        """True models down, picked ones across; by default for the first design's largest size."""
        rows = self.answers("rivals")
        rows = rows[rows["design"] == (design or rows["design"].iloc[0])]
        rows = rows[rows["size"] == (size or rows["size"].max())].rename(columns={"check": "true"})
        return rows.pivot_table("chance", "true", "picked", sort=False)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each design's smallest sample that reaches the target, the cheapest first.

        Every larger sample has to reach it too. A design that falls short shows its largest.
        """
        required = self.table[self.table["required"]]
        found = []
        for _, rows in required.groupby(["question", "design"], sort=False):
            worst = rows.loc[rows.groupby("size")["chance"].idxmin()][::-1]
            enough = int((worst["chance"] >= self.target).cummin().sum())
            found.append({**worst.iloc[max(enough - 1, 0)], "reached": enough > 0})
        table = pd.DataFrame(found)
        price = table["cost"].where(table["reached"])
        table = table.assign(price=price).sort_values(
            ["question", "price", "chance"], ascending=[True, True, False], ignore_index=True
        )
        table["rank"] = table.groupby("question").cumcount() + 1
        return table[["question", "rank", "design", "reached", *SAMPLE, "chance", "mc_error"]]

    def plot(self, path: str | Path | None = None) -> "Figure":
        """Chances against the size of the sample; also saved, if given a PDF, SVG or PNG file."""
        from analysis.figures import plans

        return plans.keep(plans.power_figure(self), path)

    def to_json(self) -> str:
        def records(table: pd.DataFrame) -> Any:
            return json.loads(table.to_json(orient="records", double_precision=15))

        settings = {key: getattr(self, key) for key in ("unit", "target", "seed", "currency")}
        tables = {question: records(self.answers(question)) for question in TITLES}
        return json.dumps(settings | tables | {"ranking": records(self.ranking)}, indent=1)

    def save(self, out: str | Path) -> None:
        """Write the summary, the tables and the plot to a new folder."""
        out = Path(out)
        check_free(out)
        out.mkdir(parents=True, exist_ok=True)
        (out / "power.txt").write_text(f"{self}\n", encoding="utf-8")
        for name, table in {"power": self.table, "ranking": self.ranking}.items():
            safe = table.map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
            safe.to_csv(out / f"{name}.csv", index=False, encoding="utf-8")
        for kind in ("png", "pdf"):
            self.plot(out / f"power.{kind}")

    def __repr__(self) -> str:
        sections = [
            f"Simulated power analysis, seed {self.seed}. Costs are in {self.currency}; "
            "± is one Monte Carlo standard error."
        ]
        for question in self.table["question"].unique():
            for design, rows in self.answers(question).groupby("design", sort=False):
                title = f"{TITLES[question]}: {design}, {rows['replications'].max():,} replications"
                notes = self.notes[question, design]
                sections.append("\n".join([title, *notes, self._printed(question, rows)]))
            sections.append(self._verdict(question))
        return "\n\n".join(sections)

    def _printed(self, question: str, rows: pd.DataFrame) -> str:
        rows = _formatted(rows)
        if question == "rivals":
            rows = rows.pivot_table("chance", [*SAMPLE, "check"], "picked", "first", sort=False)
            shown = rows.reset_index().rename_axis(columns=None)
        elif question == "precision":
            shown = rows[["check", "true", "margin", *SAMPLE, "bias", "rmse", "chance"]]
        else:
            shown = rows.reindex(columns=[*SAMPLE, "control", "treatment", "chance"])
        names = {"check": "true model" if question == "rivals" else "parameter"}
        names |= {"chance": "power"} if question == "difference" else {}
        shown = shown.rename(columns=names | {"size": self.size_label(question)})
        return shown.to_string(index=False, float_format="{:.3g}".format)

    def size_label(self, question: str) -> str:
        return f"{self.unit}s" + (" per treatment" if question == "difference" else "")

    def _verdict(self, question: str) -> str:
        ranked = self.ranking[self.ranking["question"] == question]
        reached, label, goal = ranked[ranked["reached"]], self.size_label(question), self.target

        def sample(row: pd.Series) -> str:
            return (
                f"{row['design']} ({label}: {row['size']:,}), {row['subjects']:,} subjects, "
                f"{row['cost']:,.0f} {self.currency}."
            )

        lines = []
        if len(ranked) > 1:
            shown = _formatted(ranked).drop(columns=["question", "mc_error"])
            lines += ["Ranking", shown.rename(columns={"size": label}).to_string(index=False)]
        if reached.empty:
            lines.append(f"No size that was tried reaches {goal:g}.")
        elif (smallest := reached["subjects"].idxmin()) == reached.index[0]:
            lines.append(f"Smallest and cheapest to reach {goal:g}: {sample(reached.iloc[0])}")
        else:
            lines.append(f"Smallest to reach {goal:g}: {sample(reached.loc[smallest])}")
            lines.append(f"Cheapest to reach {goal:g}: {sample(reached.iloc[0])}")
        return "\n".join(lines)


def _formatted(rows: pd.DataFrame) -> pd.DataFrame:
    chances = [f"{row.chance:.3f} ± {row.mc_error:.3f}" for row in rows.itertuples()]
    return rows.assign(chance=chances, cost=rows["cost"].map("{:,.0f}".format))
