import gc
import pkgutil
import re
from importlib import import_module

import pytest

from voirdire import reading
from voirdire.reading.patterns import regex


def test_a_pattern_is_compiled_with_its_flags_when_first_used():
    broken = regex("(")
    with pytest.raises(re.error):
        broken.search("")
    word = regex(r"(?P<word>yes)", re.I)
    assert [word.search("Oh, YES.")["word"] for _ in range(2)] == ["YES", "YES"]


def test_every_pattern_of_every_reader_compiles():
    for module in pkgutil.iter_modules(reading.__path__):
        import_module(f"voirdire.reading.{module.name}")
    kind = type(regex(""))
    patterns = [one for one in gc.get_objects() if type(one) is kind and one._given[0] != "("]
    assert len(patterns) > 100
    assert all(one.groups >= 0 for one in patterns)
