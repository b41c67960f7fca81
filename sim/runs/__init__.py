"""Many runs of a strategy against an opponent, and their summary."""
