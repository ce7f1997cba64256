"""How far `fast` is from the true posterior: continue one of its runs with each sampler.

python -m benchmarks.batching_bias
"""

import numpy as np

from jointseg import configure, load_corpus
from jointseg.evaluation import evaluate
from jointseg.sampler import Sampler

UTTERANCES, SWEEPS, SETTLING, SEEDS = 500, 30, 10, (1, 2, 3)
COLUMNS = ("log_joint", "lexicon_size", "token_fscore", "acceptance_rate")


def continue_run(start: Sampler, name: str) -> np.ndarray:
    """The mean of each column over the later sweeps."""
    # Twice the sweeps that were run puts the end of an exact run's burn-in just here.
    sweeps = start.sweeps * (2 if name == "exact" else 1)
    settings = configure("bigram", sampler={"name": name, "sweeps": sweeps})
    sampler = Sampler(start.corpus, settings)
    sampler.restore(start.state())
    rows = [sampler.step() | evaluate(start.corpus, sampler.current()) for _ in range(SWEEPS)]
    return np.mean([[row.get(key, np.nan) for key in COLUMNS] for row in rows[SETTLING:]], axis=0)


def main() -> None:
    corpus = load_corpus("brent", limit=UTTERANCES)
    print("seed sampler", *COLUMNS)
    for seed in SEEDS:
        start = Sampler(corpus, configure("bigram", seed=seed))
        while start.sweep < start.sweeps:
            start.step()
        for name in ("fast", "exact"):
            print(seed, name, *continue_run(start, name).round(3), flush=True)


if __name__ == "__main__":
    main()
