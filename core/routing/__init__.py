"""Travel times and tours. Places are metres on the ground; times are minutes."""
