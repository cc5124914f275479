"""Strategies that choose a day of stops."""
