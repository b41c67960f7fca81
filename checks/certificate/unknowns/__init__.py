"""A certificate's answers by unknown, and what becomes of them between the levels (docs/theory/unknowns.md)."""
