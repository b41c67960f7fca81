"""The constants of the probing strategy, and the claims about its loss (docs/theory/probing.md)."""
