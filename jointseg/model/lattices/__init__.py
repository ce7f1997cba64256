"""From phone lattices to the places where known and new words may lie."""
