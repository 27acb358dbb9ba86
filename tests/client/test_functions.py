"""The user's own Python functions."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from voirdire.client.functions import as_reply, load


@pytest.mark.parametrize("listed", [False, True])
def test_loading_a_function_leaves_the_import_path_as_it_was(monkeypatch, listed):
    name = f"own_judge_{listed}"
    Path(f"{name}.py").write_text("def grade(): return 4")
    if listed:
        monkeypatch.syspath_prepend(Path.cwd())
    before = list(sys.path)
    assert load(f"{name}:grade")() == 4
    assert sys.path == before


def test_numpy_values_in_a_judges_dict_stay_numbers():
    reply = as_reply({"grade": np.int64(4), "confidence": np.float32(0.5)}, pair=False)
    assert json.loads(reply.text) == {"grade": 4, "confidence": 0.5}
