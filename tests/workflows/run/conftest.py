from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def two_calls_a_pair(isolated):
    """These tests count calls, so `pairwise` asks for each order once and nothing else."""
    Path("voirdire.toml").write_text('probes = "none"\nrepeats = 1\n')
