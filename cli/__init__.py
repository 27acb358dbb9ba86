"""The command line: options in, an API call, a report out."""
