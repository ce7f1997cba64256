"""A recogniser's phone lattices: reading, simulating and writing them."""

from jointseg.corpus.lattices.reader import read_lattices
from jointseg.corpus.lattices.simulation import simulate_lattices
from jointseg.corpus.lattices.writer import write_kaldi

__all__ = ["read_lattices", "simulate_lattices", "write_kaldi"]
