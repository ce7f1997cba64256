"""A study in Python: the same model on several corpora, with several seeds."""

from collections.abc import Iterable, Iterator, ValuesView
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.runs.api import load, planned
from jointseg.runs.batching import in_batches
from jointseg.runs.result import Result
from jointseg.runs.training import train_in
from jointseg.storage import checkpoint
from jointseg.storage.checkpoint import Run
from jointseg.storage.folders import CHECKPOINT, PathLike, as_path, is_finished, unused

if TYPE_CHECKING:
    from jointseg.runs.inputs import CorpusLike
    from jointseg.runs.probes import ItemsLike


def fit_many(
    corpora: "CorpusLike | Iterable[CorpusLike]",
    model: str | None = None,
    *,
    seeds: Iterable[int] = (0,),
    out: PathLike | None = None,
    resume: bool = False,
    items: "ItemsLike | None" = None,
    progress: bool = True,
    tensorboard: bool = True,
    **overrides: Any,
) -> list[Result]:
    """As `fit` for each corpus and, within that, each seed. Small runs are fitted in batches.

    Each run has a numbered folder in `out`. With `resume`, the same call keeps the runs that it
    had finished there, and makes the rest.
    """
    if "seed" in overrides:
        raise JointsegError("fit_many takes seeds=[1, 2, 3] in place of seed.")
    if not isinstance(seeds, Iterable):
        raise JointsegError(f"seeds must list the seeds, as in seeds=range({seeds}).")
    if resume and out is None:
        raise JointsegError("resume=True needs the `out` of the call that was stopped.")
    is_several = isinstance(corpora, list | tuple | Iterator | ValuesView)
    every = list(product(cast("Iterable[CorpusLike]", corpora if is_several else [corpora]), seeds))
    names = (f"{n:04d}_seed{seed}" for n, (_, seed) in enumerate(every))
    folders = [None if out is None else as_path(out) / name for name in names]
    for wanted in filter(None, () if resume else folders):
        unused(wanted)
    start = overrides.pop("start", None)

    def jobs() -> Iterator[tuple[tuple[int, Run], Run]]:
        for number, (corpus, seed) in enumerate(every):
            run = planned(corpus, model, items, start, overrides | {"seed": seed})
            if (folder := folders[number]) and (folder / CHECKPOINT).exists():
                _check_same(folder, run)
            yield (number, run), run

    results: dict[int, Result] = {}
    for batch in in_batches(jobs()):
        done = {n for n, _ in batch.jobs if (folder := folders[n]) and is_finished(folder)}
        fitted = batch.fit(progress) if len(done) < len(batch.jobs) else [None] * len(done)
        for (number, run), finished in zip(batch.jobs, fitted, strict=True):
            folder = folders[number]
            if folder and number in done:
                results[number] = load(folder, device=run.settings.device)
            else:
                results[number] = train_in(folder, run, finished, progress, tensorboard)
    return [results[number] for number in range(len(every))]


def _check_same(folder: Path, run: Run) -> None:
    stored = checkpoint.read_run(folder, run.settings.device)
    if stored.settings != run.settings or _content(stored.corpus) != _content(run.corpus):
        raise JointsegError(
            f"{folder} holds a run of another corpus or with other settings, items or test set."
        )


def _content(corpus: Corpus | None) -> list[Any]:
    if corpus is None:
        return []
    probes = corpus.test, corpus.items.stimuli if corpus.items else None
    own = [corpus.symbols, corpus.phones.tolist(), corpus.offsets.tolist()]
    return [*own, *map(_content, probes)]
