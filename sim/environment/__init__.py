"""What both players act in: the true game, and the names of its rows, columns and outcomes."""
