"""The campaign file, and what it holds. docs/campaign-file.md describes its format."""
