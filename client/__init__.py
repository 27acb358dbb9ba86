"""Calling models: providers, the engine, batches, budgets and the store of records."""
