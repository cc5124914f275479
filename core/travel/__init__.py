"""How long it takes to get about. Places are metres on the ground; times are minutes."""
