"""The engine for the probing strategy."""
