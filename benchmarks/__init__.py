"""Measurements beside rivals. They need the scenes in TRUTHTRAIL_DATA."""
