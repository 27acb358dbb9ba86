"""One run, from its design to its conclusion."""
