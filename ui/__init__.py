"""The menu and toolbar. They run the algorithms, and compute nothing."""
