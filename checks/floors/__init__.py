"""The loss per log n, from below and from above (docs/theory/floors.md)."""
