"""Upper bounds on each strategy's worst-case loss (docs/theory/bounds.md)."""
