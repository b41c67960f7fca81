"""The `measured` section: claims about every game that counts leave possible (docs/theory/counts.md, D6)."""
