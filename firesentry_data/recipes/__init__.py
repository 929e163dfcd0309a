"""Running several steps from one file."""
