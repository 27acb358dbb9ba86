"""Errors meant for the user: each is one message and an exit code, never a traceback."""


class VoirdireError(Exception):
    exit_code: int


class InputError(VoirdireError):
    """Bad usage, input or settings."""

    exit_code = 2


class ProviderError(VoirdireError):
    """The provider cannot serve the run now. What was collected is kept."""

    exit_code = 3
