"""Which tiles to acquire and to label, and what is computed from a tile.

Features are (features, sites), as elsewhere. Places are (sites, 2), in metres on the ground.
"""
