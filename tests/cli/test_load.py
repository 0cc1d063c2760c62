"""A library that does not load gets its cause in plain words, and what to do."""

import os
import shutil

import pytest
from harness import FAULTY, TWIN, cmake_setting, execute, parse_listing

# PyTorch's C interface registers operators without the headers, which are slow to compile.
REGISTRATION = """
extern "C" {
int aoti_torch_library_init_fragment(const char*, const char*, unsigned, void**);
int aoti_torch_library_init_impl(const char*, const char*, const char*, unsigned, void**);
int aoti_torch_library_def(void*, const char*);
int aoti_torch_library_impl(void*, const char*, void (*)(void*, unsigned long, unsigned long));
}
static void* library;
static void kernel(void*, unsigned long, unsigned long) {}
"""
SCHEMA = """
static int defined = aoti_torch_library_init_fragment("tiny", "", 1, &library) +
                     aoti_torch_library_def(library, "touch(Tensor self) -> ()");
"""
KERNEL = """
static int implemented = aoti_torch_library_init_impl("tiny", "CPU", "", 1, &library) +
                         aoti_torch_library_impl(library, "touch", kernel);
"""
PYTHON_MODULE = """
extern "C" char PyType_Type, _Py_NoneStruct;
extern "C" void* PyModule_Create2(void*, void*);
extern "C" void* PyInit_tiny() { return PyModule_Create2(&PyType_Type, &_Py_NoneStruct); }
"""
LINK_ALL = "-Wl,--no-as-needed"


@pytest.fixture
def build(write):
    def build_library(source, *options, name="libtiny.so", kind="-shared"):
        path = write(f"{name}.cc", source)
        library = path.with_name(name)
        compiler = cmake_setting("CMAKE_CXX_COMPILER")
        done = execute(compiler, "-fPIC", kind, path, "-o", library, *options)
        assert done.returncode == 0, done.stderr
        return library

    return build_library


@pytest.fixture
def load(opfuzz):
    def list_libraries(*libraries):
        outcome = opfuzz("list", *(word for path in libraries for word in ("--load", path)))
        if "it needs aoti_torch_library" in outcome.stderr:
            pytest.skip("this PyTorch has no C interface for registering operators")
        return outcome

    return list_libraries


@pytest.fixture
def cause(load):
    """Why the last of the libraries is refused."""

    def cause_of(*libraries):
        outcome = load(*libraries)
        start = f"opfuzz: cannot load {libraries[-1].resolve()}: "
        assert (outcome.status, outcome.stdout) == (2, ""), outcome.stderr
        assert outcome.stderr.startswith(start)
        return outcome.stderr.removeprefix(start)

    return cause_of


def names(outcome):
    assert outcome.status == 0, outcome.stderr
    return set(parse_listing(outcome.stdout))


def needing(symbol):
    return f'void wanted() asm("{symbol}"); void caller() {{ wanted(); }}'


def test_a_path_that_is_no_file(cause, tmp_path):
    assert "no such file" in cause(tmp_path / "libabsent.so")
    assert "it is a folder" in cause(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert "not an ELF shared object" in cause(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not an ELF shared object"),
        (b"import torch\n", "not an ELF shared object"),
        (b"PK\x03\x04", "a wheel"),
        (b"!<arch>\n", "a static library"),
        (b"\xcf\xfa\xed\xfe", "Windows or macOS"),
        (b"\x7fELF", "cut short"),
    ],
)
def test_a_file_of_another_kind(cause, write, content, words):
    assert words in cause(write("libother.so", content))


def test_a_library_that_is_cut_short(cause, write):
    assert "cut short" in cause(write("libshort.so", FAULTY.read_bytes()[:5000]))


@pytest.mark.parametrize(
    ("offset", "value", "words"), [(4, 1, "a 32-bit processor"), (18, 243, "ELF machine 243")]
)
def test_another_processor(cause, write, offset, value, words):
    content = bytearray(FAULTY.read_bytes())
    content[offset] = value
    assert f"built for {words}" in cause(write("libforeign.so", content))


@pytest.mark.parametrize("kind", ["-c", "-pie", "-no-pie"])
def test_an_object_file_or_a_program(cause, build, kind):
    assert "link it as a library" in cause(build("int main() {}", kind=kind))


@pytest.mark.parametrize(
    ("dependency", "words"),
    [
        ("libhelper.so", "libhelper.so, which is not found. Add its folder to LD_LIBRARY_PATH"),
        ("libcudart.so.0", "CUDA's libcudart.so.0"),
        ("libtorch_absent_cuda.so", "built without that GPU support"),
    ],
)
def test_a_missing_dependency(cause, build, dependency, words):
    helper = build("", f"-Wl,-soname,{dependency}", name="libgone.so")
    assert words in cause(build("", LINK_ALL, helper))


@pytest.mark.parametrize(
    ("symbol", "words"),
    [
        ("_ZN4mine6kernelERKN2at6TensorE", "nothing defines mine::kernel(at::Tensor const&)"),
        ("_ZN2at6absentEv", "at::absent(), which PyTorch"),
        ("_ZN3c106absentERKSs", "-D_GLIBCXX_USE_CXX11_ABI=1"),
        ("__tsan_absent", "LD_PRELOAD"),
    ],
)
def test_a_missing_symbol(cause, build, symbol, words):
    assert words in cause(build(needing(symbol)))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ('throw std::runtime_error("no licence")', "registering its operators: no licence"),
        ("throw 1", "no std::exception"),
        ("std::abort()", "crashed with SIGABRT"),
        ("*static_cast<volatile int*>(nullptr) = 0", "crashed with SIGSEGV"),
        ("std::exit(0)", "called exit"),
    ],
)
def test_an_initialiser_that_fails(cause, build, statement, words):
    source = (
        f"#include <cstdlib>\n#include <stdexcept>\nint ran = [] {{ {statement}; return 0; }}();"
    )
    assert words in cause(build(source))


def test_two_builds_of_one_library(cause):
    assert "in separate runs" in cause(FAULTY, TWIN)


def test_no_operators(cause, build):
    assert "registers no operator with TORCH_LIBRARY" in cause(build(""))
    assert "Functions that only pybind11 binds" in cause(build(PYTHON_MODULE))


def test_kernels_need_their_schemas_first(cause, load, build):
    schemas = build(REGISTRATION + SCHEMA, name="libschemas.so")
    kernels = build(REGISTRATION + KERNEL, name="libkernels.so")
    assert "a kernel for tiny::touch, which nothing defines" in cause(kernels)
    assert names(load(schemas, kernels)) == {"tiny::touch"}


def test_a_python_module_loads_without_python(load, build):
    bindings = build("", "-Wl,-soname,libtorch_python.so", name="libbindings.so")
    source = REGISTRATION + SCHEMA + KERNEL + PYTHON_MODULE + needing("THPVariable_Wrap")
    assert names(load(build(source, LINK_ALL, bindings))) == {"tiny::touch"}


def test_an_initialiser_that_needs_python(cause, build):
    assert "it calls into Python" in cause(build(PYTHON_MODULE + "void* made = PyInit_tiny();"))
    crash = "int ran = *static_cast<volatile int*>(nullptr);"
    assert "It may need Python" in cause(build(PYTHON_MODULE + crash))


def test_python_has_no_stand_in_for_a_dependency(cause, build):
    module = build(PYTHON_MODULE, name="libmodule.so")
    assert "link the operators without Python" in cause(build("", LINK_ALL, module))


def test_loading_twice_is_loading_once(load, build, tmp_path):
    expected = names(load(FAULTY))
    copy = tmp_path / "libcopy.so"
    shutil.copy(FAULTY, copy)
    (tmp_path / "libsoft.so").symlink_to(copy)
    os.link(copy, tmp_path / "libhard.so")
    assert names(load(copy, copy, tmp_path / "libsoft.so", tmp_path / "libhard.so")) == expected
    assert names(load(build("", LINK_ALL, copy), copy)) == expected
