"""A campaign from its start to its accuracy: the jobs that only a campaign has, and their parts."""
