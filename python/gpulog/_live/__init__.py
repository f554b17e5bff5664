"""The parts of a capture."""
