"""How a run that waits for exported requests says so. Kept apart, since every run imports it."""

from voirdire.errors import ProviderError

# The name of its one batch in the run folder.
EXPORTED = "exported"


class AwaitingResultsError(ProviderError):
    """Requests have been exported, and the run goes on when their results are imported."""
