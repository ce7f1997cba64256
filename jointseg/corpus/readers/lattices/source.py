"""A file of lattices, with what the reader of its format needs to know."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from jointseg.corpus.readers.lattices.labels import FileLabels
from jointseg.corpus.readers.lattices.raw import Origin, Scales
from jointseg.corpus.tidying import clean

_SUFFIXES = re.compile(r"(?<=.)(\.(gz|txt|fst|slf|lat|htk|wav|mfc|mfcc|plp))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str  # within the corpus's folder, as in s1/sa1.slf
    path: Path
    labels: FileLabels
    scales: Scales | None  # the user's, which override the file's

    def origin(self, utterance: str = "") -> Origin:
        """Of a lattice that is named after its recording, or else after this file."""
        *folders, file_name = _words(utterance) or _words(self.name)[-1:] or [""]
        return self.origin_of_key(*folders, _SUFFIXES.sub("", file_name))

    def origin_of_key(self, *key: str) -> Origin:
        return Origin((*self._folders, *key), self.path)

    @cached_property
    def _folders(self) -> list[str]:
        return _words(self.name)[:-1]


def _words(path: str) -> list[str]:
    """A path's parts. A key is one word."""
    return ["_".join(part.split()) for part in PurePosixPath(clean(path).lstrip("/")).parts]
