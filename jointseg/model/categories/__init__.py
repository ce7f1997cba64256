"""Vowel categories under any density: lattices, votes and type-level moves."""
