"""Aliases and methods, held against PyTorch's own descriptions of them."""

import re
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import ROOT


@pytest.fixture(scope="module")
def aliases():
    """Pairs of a main name and an alias."""
    table = tomllib.loads((ROOT / "ops/rules/aliases.toml").read_text())["aliases"]
    return {
        (main, alias)
        for main, names in table.items()
        for alias in ([names] if isinstance(names, str) else names)
    }


def base_name(overload):
    return overload.removeprefix("aten::").partition(".")[0]


def test_every_alias_pairs_up_with_its_main_name(aliases, aten_listing):
    paired = {
        (base_name(name), alias)
        for name, lines in aten_listing.items()
        for alias in re.findall(r"alias:(\w+)", lines[0])
    }
    assert aliases - paired == set()


def test_every_alias_that_opinfo_knows_is_in_the_table(aliases, aten_listing):
    pytest.importorskip("expecttest", reason="OpInfo needs expecttest")
    from torch.testing._internal.common_methods_invocations import op_db  # noqa: PLC0415

    # Some of OpInfo's names are Python functions, with no operator of their own.
    operators = set(map(base_name, aten_listing))
    theirs = {
        (info.name.replace(".", "_"), alias.name.replace(".", "_"))
        for info in op_db
        for alias in info.aliases
    }
    theirs = {pair for pair in theirs if operators.issuperset(pair)}
    assert len(theirs) > 40
    assert {pair for pair in theirs if not {pair, pair[::-1]} & aliases} == set()


def test_every_method_of_native_functions_yaml_is_called_as_one(aten_listing):
    yaml = pytest.importorskip("yaml", reason="native_functions.yaml needs pyyaml")
    torchgen = Path(find_spec("torchgen").origin).parent
    text = (torchgen / "packaged/ATen/native/native_functions.yaml").read_text()
    methods = {
        "aten::" + entry["func"].partition("(")[0]
        for entry in yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        if "method" in entry.get("variants", "")
    }
    calls = {line for lines in aten_listing.values() for line in lines if line.startswith("calls")}
    called = {name for name in methods if f"calls {name}" in calls}
    assert len(called) > 600
    assert {name for name in called if f"calls {name} as a method" not in calls} == set()

    # The rest belong to families that are left out, with a reason.
    left_out = {
        base_name(name).rstrip("_")
        for name, lines in aten_listing.items()
        if "left out" in lines[0]
    }
    assert {base_name(name).rstrip("_") for name in methods - called} <= left_out
