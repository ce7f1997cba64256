"""One line on what was read, for users who have no gold to show them a misreading."""

from collections.abc import Sequence

from jointseg.corpus.data import Corpus
from jointseg.corpus.phones.alphabets import recognise


def summary(corpus: Corpus) -> str:
    counts = corpus.symbol_counts()
    alphabet = corpus.reading.alphabet or recognise(counts).name
    phones = f"{_counted(len(corpus.phones), 'phone')} of {_counted(len(counts), 'kind')}"
    parts = [f"Read {_counted(len(corpus), 'utterance')}, {phones} in {alphabet}"]

    vowels = sorted(filter(None, corpus.vowels or ()), key=lambda v: (-counts.get(v, 0), v))
    parts.append(
        f"vowels: {_some(vowels, ' ', 40) or ('unlabelled' if corpus.vowels else 'unknown')}"
    )
    if corpus.measurements is not None:
        parts[-1] += f" ({len(corpus.measurements.phone):,} to learn from measurements)"

    speakers = (
        corpus.columns["speaker"].take(corpus.offsets[:-1]) if "speaker" in corpus.columns else ()
    )
    parts.append(_counted(len(set(speakers)), "speaker") if len(speakers) else "no speakers named")

    labels = sorted(corpus.reading.left_out.items(), key=lambda item: -item[1])
    left_out = [f"{' '.join(label.split())[:20]} ({n:,})" for label, n in labels]
    if utterances := corpus.reading.utterances_left_out:
        left_out.insert(0, f"{_counted(utterances, 'utterance')} with no phones")
    parts.append(f"left out: {_some(left_out, ', ', 12) or 'nothing'}")
    if share := segmented_share(corpus):
        parts.append(f"{share} (known.lines= learns from them)")
    return "; ".join(parts)


def segmented_share(corpus: Corpus) -> str | None:
    """In words, for a corpus that is only partly segmented."""
    has_gold = (corpus.reference or corpus).has_gold
    if has_gold is None:
        return None
    return f"word boundaries in {has_gold.sum():,} of {_counted(len(corpus), 'utterance')}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(items: Sequence[str], separator: str, shown: int) -> str:
    more = len(items) - shown
    return separator.join(items[:shown]) + f" and {more:,} more" * (more > 0)
