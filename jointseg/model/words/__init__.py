"""What follows from a chain of word caches: its joint, word graphs and edit gains."""
