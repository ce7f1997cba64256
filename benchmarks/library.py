"""A whole `jointseg.fit` that writes its folder and feeds TensorBoard, stage by stage."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import jointseg
from benchmarks.jobs import Job
from benchmarks.processes import own_peak_mb
from benchmarks.stopwatch import Stopwatch
from benchmarks.tables import Row, token_f
from jointseg.runs import inputs


def time_fit(job: Job) -> Row:
    watch = Stopwatch()
    with watch.section("start-up s"):
        fit = jointseg.fit
        sampler = import_module("jointseg.sampler").Sampler if job.has_sampler else None
    watch.wrap(inputs, "read", "reading s")
    watch.wrap(inputs, "as_read_by", "reading s")
    if sampler:
        watch.wrap(sampler, "__init__", "set-up s")
        watch.wrap(sampler, "step", "sweeps s")

    corpus = job.corpus
    # Whatever else a fit does is scoring, checkpoints, TensorBoard and the output folder.
    with TemporaryDirectory() as folder, watch.section("reporting s"):
        result = fit(corpus, job.preset, out=Path(folder, "run"), progress=False, **job.overrides)
    seconds = watch.take()
    total = sum(seconds.values())
    stages = ("start-up s", "reading s", "set-up s", "sweeps s", "reporting s")
    return {
        "total s": total,
        **{stage: seconds[stage] for stage in stages},
        "reporting %": 100 * seconds["reporting s"] / total if sampler else None,
        **token_f(result.metrics),
        "peak MB": own_peak_mb(),
    }
