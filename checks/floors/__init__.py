"""Lower limits on the loss, per log n (docs/theory/traps.md)."""
