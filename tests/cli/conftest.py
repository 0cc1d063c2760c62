import pytest
from harness import BINARY, FAULTY, PYTHON_LIBRARY, parse_listing, run_in, seeded

pytest.register_assert_rewrite("numeric")


@pytest.fixture(scope="session")
def any_opfuzz(tmp_path_factory):
    """Runs the binary, each time in a new folder."""
    if not BINARY.exists():
        pytest.fail(f"there is no {BINARY}: run scripts/test, or set OPFUZZ_BUILD", pytrace=False)
    return lambda *arguments: run_in(tmp_path_factory.mktemp("opfuzz"), *arguments)


@pytest.fixture(scope="session")
def opfuzz(any_opfuzz):
    """The same, where it has the PyTorch back end."""
    if not FAULTY.exists():
        pytest.skip("opfuzz was built without PyTorch")
    return any_opfuzz


@pytest.fixture(scope="session")
def hosted(opfuzz):
    """The same, where it can start a Python process."""
    if not PYTHON_LIBRARY.exists():
        pytest.skip("opfuzz was built without its library for Python")
    return opfuzz


@pytest.fixture(scope="session")
def version(opfuzz):
    return opfuzz("run", "sin", *seeded(1)).report["versions"]["torch"]


@pytest.fixture(scope="session")
def pinned(version):
    if version != "2.14.1":
        pytest.skip("these findings are those of PyTorch 2.14.1")


@pytest.fixture(scope="session")
def aten_listing(opfuzz):
    return parse_listing(opfuzz("list", "aten::*").stdout)


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file of the test's own folder, and gives its path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
