"""Results in the notation of their corpus."""
