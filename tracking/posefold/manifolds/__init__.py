"""Motion manifolds: TLE, HTLE, their RBF mappings, and the built-in actions."""
