"""Player 1, online: the learner, and its replay over a log."""
