"""What follows from a cache of phrases: its joint, word graphs and edit gains."""
