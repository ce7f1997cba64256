"""Precision, recall and F, from counts of items or of pairs."""

import numpy as np
from jaxtyping import Int, Integer


def ratio(part: float, whole: float) -> float:
    """0 where there is nothing to count, so that scores are always valid JSON."""
    return float(part / whole) if whole else 0.0


def precision_recall(name: str, correct: int, found: int, gold: int) -> dict[str, float]:
    return {
        f"{name}_precision": ratio(correct, found),
        f"{name}_recall": ratio(correct, gold),
        f"{name}_fscore": ratio(2 * correct, found + gold),
    }


def pairs_within(sizes: Int[np.ndarray, "*groups"]) -> int:
    return int((sizes * (sizes - 1) // 2).sum())


def pairwise_scores(
    name: str, found: Integer[np.ndarray, "items"], gold: Integer[np.ndarray, "items"]
) -> dict[str, float]:
    """Scores a clustering by the pairs of items that it puts together."""
    _, found_cluster, found_sizes = np.unique(found, return_inverse=True, return_counts=True)
    _, gold_cluster, gold_sizes = np.unique(gold, return_inverse=True, return_counts=True)
    _, shared_sizes = np.unique(found_cluster * len(gold_sizes) + gold_cluster, return_counts=True)
    return precision_recall(
        name, pairs_within(shared_sizes), pairs_within(found_sizes), pairs_within(gold_sizes)
    )
