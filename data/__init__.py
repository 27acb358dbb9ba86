"""The user's files, read into items."""
