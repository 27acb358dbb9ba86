"""The embedded model. Only this package imports torch and transformers."""
