"""The true phones and words behind lattices: on each line a key, then the `phones` format."""

from dataclasses import replace

from jointseg.corpus.data import Corpus
from jointseg.corpus.files import read_text
from jointseg.corpus.lattices.labels import SILENCE, phone_names
from jointseg.corpus.transcripts import SYLLABLE_MARK, WORD_MARKS, parse_phones
from jointseg.errors import JointsegError


def read_reference(
    path: str, corpus: Corpus, keep_stress: bool, other_keys: dict[str, str]
) -> Corpus:
    """The gold for each of the corpus's lattices, in their order."""
    transcripts = _transcripts_by_key(path)
    for other, key in other_keys.items():
        if other in transcripts:
            transcripts.setdefault(key, transcripts[other])
    lines = [SILENCE.sub("", transcripts.get(key, "")) for key in corpus.ids]
    for key, line in zip(corpus.ids, lines, strict=True):
        if set(line.split()) <= {*WORD_MARKS, SYLLABLE_MARK}:
            raise JointsegError(
                f"{path} has no phones for lattice {key}. Give every lattice a line such as "
                f"'{key} DH AH ;eword B UH K ;eword', or leave corpus.reference out."
            )
    reference = replace(parse_phones("\n".join(lines), path), ids=corpus.ids, blank_lines=None)
    reference = reference.renamed(phone_names(reference.symbols, keep_stress))
    if set(reference.symbols).isdisjoint(corpus.symbols):
        raise JointsegError(
            f"{path} shares no phone with the lattices: it has {' '.join(reference.symbols[:8])}, "
            f"and they have {' '.join(corpus.symbols[:8])}. Write both in the same symbols."
        )
    return reference


def _transcripts_by_key(path: str) -> dict[str, str]:
    transcripts: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (fields := line.split(maxsplit=1)):
            continue
        if fields[0] in transcripts:
            raise JointsegError(
                f"{path}, line {number}: the key {fields[0]} is there twice. Start each line with "
                "a lattice's key, and give each lattice one line."
            )
        transcripts[fields[0]] = "".join(fields[1:])
    return transcripts
