"""Yoshida's bandit game: its solution as users see it, and the check of its equilibrium."""
