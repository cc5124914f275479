"""What crews bring home: kits, GPX files, typed tables and layers, as entries."""
