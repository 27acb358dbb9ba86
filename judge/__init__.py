"""Talking to models: the client, the run store, the runner and the parsers."""
