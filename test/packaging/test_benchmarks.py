from importlib import import_module

import pytest

from test.support.paths import ROOT


@pytest.mark.parametrize("name", sorted(file.stem for file in ROOT.glob("bench/[!_]*.py")))
def test_a_benchmark_still_finds_what_it_imports(name):
    assert import_module(f"bench.{name}").__doc__
