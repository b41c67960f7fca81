"""The solved family, its conditions C1 to C3, the choices of x*, and the constants of the paper's lemmas."""
