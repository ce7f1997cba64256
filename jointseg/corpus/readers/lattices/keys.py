"""The keys by which results and references name lattices."""

from collections import Counter

from jointseg.corpus.readers.lattices.raw import Origin


def distinct_keys(origins: list[Origin]) -> list[str]:
    """The lattices' own keys, after as many of their folders as it takes to tell all apart."""
    for parts in range(1, max(len(origin.name) for origin in origins) + 1):
        keys = ["/".join(origin.name[-parts:]) for origin in origins]
        if len(set(keys)) == len(keys):
            return keys
    first_seen: dict[str, Origin] = {}
    for key, origin in zip(keys, origins, strict=True):
        if first_seen.setdefault(key, origin) is not origin:
            break
    raise origin.error(
        f"has the same key as a lattice in {first_seen[key].path}. Give each utterance one "
        "lattice, with a key, file name or UTTERANCE= of its own."
    )


def other_keys(origins: list[Origin], keys: list[str]) -> dict[str, str]:
    """From the longer and shorter keys that fit only one lattice, to that lattice's key."""
    endings = [
        ("/".join(origin.name[first:]), key)
        for origin, key in zip(origins, keys, strict=True)
        for first in range(len(origin.name))
    ]
    fits = Counter(ending for ending, _ in endings)
    return {ending: key for ending, key in endings if fits[ending] == 1 and ending != key}
