"""Accuracy and area from a stratified random sample."""
