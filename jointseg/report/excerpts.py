"""The few scores and lines that stand for a result, on a terminal, in a notebook or in a study."""

from collections.abc import Mapping
from typing import Any

from jointseg.corpus.analysis import Analysis
from jointseg.corpus.data import Corpus

# The prefix of each precision, recall and F, and its name for readers.
SCORE_GROUPS = {
    "token": "word tokens",
    "word": "words by spelling",
    "boundary_noedge": "boundaries",
    "type": "lexicon",
    "vowel": "vowel pairs",
    "lexical": "lexical pairs",
}
SCORE_PARTS = ("precision", "recall", "fscore")
SCORE_HEADINGS = ("precision", "recall", "F")

_LINE_PHONES = 60
_FEWEST_VOWELS = 500  # docs/scores.md has the experiment


def score_rows(metrics: Mapping[str, Any]) -> list[list[str]]:
    """A name, then precision, recall and F in percent, for each score that a result has."""
    return [
        [name, *(percent(metrics.get(f"{prefix}_{part}")) for part in SCORE_PARTS)]
        for prefix, name in SCORE_GROUPS.items()
        if f"{prefix}_fscore" in metrics
    ]


def facts(metrics: Mapping[str, Any]) -> list[str]:
    """The other figures worth a glance, in words."""
    templates = {
        "known_lines": "{:,.0f} known lines",
        "known_utterances": "fixing {:,.0f} utterances",
        "known_words": "{:,.0f} known words",
        "estimated_token_fscore": "estimated token F {:.1%}",
        "scored_utterances": "words scored in {:,.0f} utterances",
        "phone_error_rate": "phone error {:.1%}",
        "best_path_error_rate": "best path's {:.1%}",
        "oracle_error_rate": "oracle's {:.1%}",
        "lexicon_size": "{:,.0f} word types",
        "vowel_categories": "{:.0f} vowel categories",
        "measured_vowels": "{:,.0f} measured vowels",
        "unmeasured_vowels": "{:,.0f} unmeasured",
        "vowel_nmi": "vowel NMI {:.1%}",
        "vowel_fscore_one_category": "one category would score F {:.1%}",
        "log_joint": "log joint {:,.0f}",
        "log_prob": "log probability {:,.1f}",
        "test_token_fscore": "test token F {:.1%}",
        "test_log_prob": "test log probability {:,.1f}",
        "p_target": "targets chosen {:.1%}",
        "log_joint_rhat": "split R-hat {:.2f}",
        "acceptance_rate": "acceptance {:.1%}",
    }
    # An NMI of 0 is news, where other zeros only mean that there was nothing to count.
    shown = [
        (_singular(text) if metrics[key] == 1 else text).format(metrics[key])
        for key, text in templates.items()
        if metrics.get(key) or (key == "vowel_nmi" and key in metrics)
    ]
    return shown + ["too few vowels to trust the categories"] * bool(too_few_vowels(metrics))


def _singular(text: str) -> str:
    return text.replace("categories", "category").removesuffix("s")


def too_few_vowels(metrics: Mapping[str, Any]) -> str | None:
    """A warning for a fit that had too little to learn its categories from."""
    measured = metrics.get("measured_vowels")
    if measured is None or measured >= _FEWEST_VOWELS or not metrics.get("sweeps"):
        return None
    return (
        f"Too few vowels to tell the categories apart: {measured:,} are measured. With fewer than "
        f"{_FEWEST_VOWELS}, distinct vowels usually share a category. Add more speech."
    )


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def sample_lines(corpus: Corpus, analysis: Analysis, count: int) -> list[str]:
    """Utterances from all over the corpus, as `/D 6/ /b U k/`, with long ones cut short."""
    lines = []
    for utterance in range(0, len(corpus), max(len(corpus) // count, 1))[:count]:
        start, end = analysis.offsets[utterance : utterance + 2]
        shown = slice(start, min(end, start + _LINE_PHONES))
        text = "/" + "".join(
            analysis.symbols[phone] + ("/ /" if word_end else " ")
            for phone, word_end in zip(
                analysis.phones[shown], analysis.word_end[shown], strict=True
            )
        )
        lines.append(text.removesuffix(" /") if shown.stop == end else f"{text}...")
    return lines
