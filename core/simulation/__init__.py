"""Campaigns played out on known truth, and their scores."""
