"""Finds lattice files and hands each to the reader for its format."""

import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from jointseg.corpus.options import CorpusOptions
from jointseg.corpus.readers.files import check_size, existing
from jointseg.corpus.readers.lattices.fst import read_kaldi, read_openfst
from jointseg.corpus.readers.lattices.raw import RawLattice
from jointseg.corpus.readers.lattices.slf import read_slf
from jointseg.corpus.readers.lattices.source import Source
from jointseg.corpus.readers.walking import find_files
from jointseg.corpus.tidying import clean
from jointseg.errors import JointsegError


def lattice_files(options: CorpusOptions) -> dict[str, Path]:
    """One file, or a folder's files at any depth, in order, by their names within the folder."""
    others = {existing(path).resolve() for path in (options.symbols, options.reference) if path}

    def is_lattice(file: Path) -> bool:
        return file.suffix.lower() not in (".syms", ".md", ".wav") and file.resolve() not in others

    return find_files(str(options.path), is_lattice, "lattices")


def read_file(source: Source) -> Iterator[RawLattice]:
    path = source.path
    check_size(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8") as file:
            yield from _read_lines(map(clean, file), source)
    except UnicodeDecodeError:
        raise _not_text(path) from None
    except (EOFError, zlib.error):
        raise JointsegError(f"{path} is truncated or damaged. Copy it again.") from None
    except OSError as error:
        raise JointsegError(f"Cannot read {path}: {error.strerror or error}.") from None


def _read_lines(lines: Iterator[str], source: Source) -> Iterator[RawLattice]:
    opening = []
    for line in lines:
        opening.append(line)
        if line.strip():
            break
    else:
        return iter([RawLattice.empty(source.origin())])  # as fstprint writes an empty FST
    if "\0" in line:
        raise _not_text(source.path)
    following = list(islice(lines, 1))
    if re.match(r"\s*(#|[A-Za-z]+=)", line):
        reader = read_slf
    elif len(line.split()) > 1 or (line.strip().isdecimal() and not following):  # a lone state
        reader = read_openfst
    else:
        reader = read_kaldi
    return reader(chain(opening, following, lines), source)


def _not_text(path: Path) -> JointsegError:
    return JointsegError(
        f"{path} is binary, or text that is not UTF-8. Convert a Kaldi archive with "
        "`lattice-copy ark:IN ark,t:OUT`, and an FST with `fstprint`. Unpack a tar or zip file, "
        "and end a gzipped file's name in .gz."
    )
