"""What a phone is. Every reader, and `score`, takes its answer from here."""
