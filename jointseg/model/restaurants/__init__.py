"""Pitman-Yor restaurants, the counts behind every cache."""
