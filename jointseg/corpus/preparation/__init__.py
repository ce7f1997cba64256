"""What happens to a corpus once it is read, whatever its format."""
