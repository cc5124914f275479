"""Tours over a matrix of minutes."""
