"""Many runs as one table of means and spreads, their plots, and TensorBoard's HParams."""

from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
from tensorboard.plugins.hparams import summary_v2 as hparams

from jointseg.report import choices
from jointseg.report.dashboard import RESULT_PREFIX
from jointseg.report.events import Events
from jointseg.report.spreadsheet import write_csv

_REPLICATES = ("seed", "corpus.seed")
# A metric's heading, its factor and its format.
_HEADLINE = {
    "p_target": ("target chosen", 100, ".1f"),
    "token_fscore": ("token F", 100, ".1f"),
    "test_token_fscore": ("test token F", 100, ".1f"),
    "boundary_noedge_fscore": ("boundary F", 100, ".1f"),
    "type_fscore": ("lexicon F", 100, ".1f"),
    "vowel_fscore": ("vowel F", 100, ".1f"),
    "vowel_categories": ("categories", 1, ".1f"),
    "word_fscore": ("word F", 100, ".1f"),
    "phone_error_rate": ("phone error", 100, ".1f"),
    "test_word_fscore": ("test word F", 100, ".1f"),
    "test_vowel_fscore": ("test vowel F", 100, ".1f"),
    "test_log_prob": ("test log probability", 1, ",.1f"),
    "log_joint": ("log joint", 1, ",.0f"),
    "log_prob": ("log probability", 1, ",.1f"),
    "seconds": ("seconds", 1, ".1f"),
}


class Study:
    """Each record has its `run` folder's name, its `keys` and, if it finished, `metrics`.

    Its `condition` has the further keys that its condition sets, and `utterances` counts its data.
    """

    def __init__(self, records: list[dict[str, Any]], folder: Path) -> None:
        finished = [record for record in records if "metrics" in record]
        self._folder = folder
        self._conditions = {
            str(record["keys"].get("condition")): record.get("condition", {}) for record in finished
        }
        self._finished = finished
        self._names = [record["run"] for record in finished]
        every_key = dict.fromkeys(key for record in records for key in record["keys"])
        # Failed runs count here, so that the table says which values are left.
        self._varied = {
            key: _column(finished, key) for key in every_key if len(set(_column(records, key))) > 1
        }
        self.factors = [key for key in self._varied if key not in _REPLICATES]

        metrics = pd.DataFrame([record["metrics"] for record in finished])
        self._metrics = metrics.drop(columns="device").astype(float).dropna(axis=1, how="all")
        self._shown = [metric for metric in _HEADLINE if metric in self._metrics]
        self._runs = pd.DataFrame({"run": self._names, **self._varied}).join(self._metrics)
        self._summary = self._summarise()

    def headline(self) -> tuple[list[str], list[list[str]]]:
        """The headings and rows of the table for the terminal."""
        headings = [*self.factors, "runs", *(_HEADLINE[metric][0] for metric in self._shown)]
        return headings, [
            [*(row[key] for key in [*self.factors, "runs"]), *(_cell(row, m) for m in self._shown)]
            for row in self._summary.to_dict("records")
        ]

    def write(self, tensorboard: bool) -> None:
        tables = {"runs": self._runs, "summary": self._summary}
        if "p_target" in self._metrics:
            chose = self._runs[self._runs["p_target"].notna()]
            tables["choice_summary"] = choices.summary(self._folder, chose, self.factors)
        for name, frame in tables.items():
            write_csv(self._folder / f"{name}.csv", {key: frame[key].to_numpy() for key in frame})
        for name, content in self._plots(tables.get("choice_summary")).items():
            (self._folder / f"{name}.png").write_bytes(content)
        if tensorboard:
            self._write_hparams()

    def _plots(self, choice_summary: pd.DataFrame | None) -> dict[str, bytes]:
        places = {key: self._places(key) for key in self.factors}
        numeric = [key for key in self.factors if places[key].nunique() > 1]
        if not numeric and choice_summary is None:
            return {}
        from jointseg.report import study_plots  # brings matplotlib

        plots = {}
        along = max(numeric, key=lambda key: len(set(self._varied[key])), default=None)

        def placed(rows: pd.DataFrame) -> pd.DataFrame:
            if along is None:
                return rows
            settings = self._runs[self.factors].assign(place=places[along])
            means = settings.groupby(self.factors, as_index=False).mean()
            merged = rows.merge(means, on=self.factors)
            return merged.assign(**{along: merged["place"]})

        if along is not None:
            lines = [key for key in self.factors if key != along]
            metrics = {metric: _HEADLINE[metric][:2] for metric in self._shown}
            plots["curves"] = study_plots.curves(placed(self._summary), along, lines, metrics)
        if choice_summary is not None:
            overall = choice_summary[choice_summary["by"] == choices.OVERALL]
            if "condition" not in self.factors:  # or the key names lines, and is no axis
                overall = placed(overall)
            plots["choices"] = study_plots.choices(overall, self.factors, along, self._conditions)
        return plots

    def _places(self, key: str) -> pd.Series:
        """Each run's place along the key's axis, or NaN where it has no number."""
        values = [record["keys"].get(key) for record in self._finished]
        if key == "corpus.limit":  # null, or more than there is, means the whole corpus
            values = [record.get("utterances") for record in self._finished]
        return pd.Series(
            [each if type(each) in (int, float) else None for each in values], dtype=float
        )

    def _summarise(self) -> pd.DataFrame:
        by = [self._runs[key] for key in self.factors] or [[0] * len(self._runs)]
        groups = self._metrics.groupby(by, sort=False)
        summary = groups.agg(["mean", "std"]).rename(columns={"std": "sd"}, level=1)
        summary.columns = summary.columns.map("_".join)
        summary = pd.concat([groups.size().rename("runs"), summary], axis=1)
        return summary.reset_index(drop=not self.factors)

    def _write_hparams(self) -> None:
        varied = self._varied or {"run": self._names}
        columns = [
            hparams.HParam(key, hparams.Discrete(set(values))) for key, values in varied.items()
        ]
        metrics = [hparams.Metric(RESULT_PREFIX + key, display_name=key) for key in self._shown]
        for index, name in enumerate(self._names):
            with closing(Events(self._folder / name)) as events:
                if index == 0:  # in the study's own folder, it would show as one more run
                    events.summary(hparams.hparams_config_pb(columns, metrics))
                row = {key: values[index] for key, values in varied.items()}
                events.summary(hparams.hparams_pb(row, trial_id=name))


def _column(records: list[dict[str, Any]], key: str) -> list[Any]:
    """A key's values in one type, as HParams needs: whole numbers, real numbers or text."""
    values = [record["keys"].get(key) for record in records]
    types = {type(value) for value in values}
    if types == {int}:
        return values
    if types <= {int, float}:
        return [float(value) for value in values]
    return [str(record["keys"].get(key, "")) for record in records]


def _cell(row: dict[Any, Any], metric: str) -> str:
    _, factor, form = _HEADLINE[metric]
    known = (row[f"{metric}_{statistic}"] for statistic in ("mean", "sd"))
    return " ± ".join(f"{factor * value:{form}}" for value in known if pd.notna(value)) or "-"
