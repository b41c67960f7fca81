"""What counts prove about the true games, at a stated confidence (docs/theory/counts.md, D6)."""
