"""Player 2's strategies."""
