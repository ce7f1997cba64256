"""The true phones and words behind lattices: on each line a key, then the `phones` format."""

from dataclasses import replace

from jointseg.corpus.data import Corpus
from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.phones.matching import spelt_as
from jointseg.corpus.readers.files import read_text
from jointseg.corpus.readers.transcripts import spaced_phones
from jointseg.errors import JointsegError


def read_reference(options: CorpusOptions, corpus: Corpus, other_keys: dict[str, str]) -> Corpus:
    """The gold for each of the corpus's lattices, in their order."""
    path = str(options.reference)
    transcripts = _transcripts_by_key(path)
    for other, key in other_keys.items():
        if other in transcripts:
            transcripts.setdefault(key, transcripts[other])
    numbers, lines = zip(*(transcripts.get(key, (0, "")) for key in corpus.ids), strict=True)
    spoken: set[str] = set()
    if any(lines):
        reference = spaced_phones(
            "\n".join(lines), path, options, lambda i: f"{path}, line {numbers[i]}"
        )
        spoken = set(reference.ids)
    for line, key in enumerate(corpus.ids, 1):
        if str(line) not in spoken:
            raise JointsegError(
                f"{path} has no phones for lattice {key}. Give every lattice a line such as "
                f"'{key} DH AH ;eword B UH K ;eword', or leave corpus.reference out."
            )
    reference = spelt_as(replace(reference, ids=corpus.ids, blank_lines=None), corpus.symbols)
    if set(reference.symbols).isdisjoint(corpus.symbols):
        raise JointsegError(
            f"{path} shares no phone with the lattices: it has {' '.join(reference.symbols[:8])}, "
            f"and they have {' '.join(corpus.symbols[:8])}. Write both in the same symbols."
        )
    return reference


def _transcripts_by_key(path: str) -> dict[str, tuple[int, str]]:
    """Each key's line number and phones."""
    transcripts: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (fields := line.split(maxsplit=1)):
            continue
        if fields[0] in transcripts:
            raise JointsegError(
                f"{path}, line {number}: the key {fields[0]} is there twice. Start each line with "
                "a lattice's key, and give each lattice one line."
            )
        transcripts[fields[0]] = number, "".join(fields[1:])
    return transcripts
