"""The engines, which each play a batch of runs. Importing any but `custom` loads numba."""
