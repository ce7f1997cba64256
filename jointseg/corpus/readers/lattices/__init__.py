"""Reading a recogniser's phone lattices."""
