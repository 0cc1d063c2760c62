"""Runs one rival's tests, with a fork for each operator, and prints each first failure as JSON."""

import argparse
import gc
import importlib
import json
import os
import resource
import signal
import sys
import warnings
from collections.abc import Callable, Iterable
from fnmatch import fnmatch

import torch

# CPU time, as for opfuzz's hangs. One test is many calls, so this is well above its limit.
HANG_SECONDS = 10


def first_failure(tests: Iterable[tuple[str, Callable[[], object]]]) -> str | None:
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        # An error in making the tests is the benchmark's, and must not count as a fault found.
        status = 1
        try:
            for label, test in tests:
                signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
                try:
                    test()
                except Exception as error:
                    words = f"{label}: {type(error).__name__}: {error}".split()
                    os.write(writer, " ".join(words)[:300].encode())
                    break
            status = 0
        except Exception:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    os.close(writer)
    with open(reader) as pipe:
        message = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code > 0:
        sys.exit("the tests could not be made")
    if code < 0:
        return "hangs" if code == -signal.SIGPROF else f"dies of {signal.Signals(-code).name}"
    return message or None


def warm_up() -> None:
    """Pays once for the imports that every fork would repeat."""
    x = torch.ones(2, requires_grad=True)
    torch.library.opcheck(torch.ops.aten.sin.default, (x,))
    torch.compile(lambda x: x.sin(), backend="aot_eager")(x)
    gc.freeze()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("seed", type=int)
    parser.add_argument("patterns", nargs="+")
    parser.add_argument("--load", action="append")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for library in options.load:
        torch.ops.load_library(library)
    importlib.import_module("registered")
    contracts = importlib.import_module("rivals.contracts").CONTRACTS
    rival = importlib.import_module(f"rivals.{options.module}")
    warm_up()
    failures = {}
    for name, contract in contracts.items():
        if any(fnmatch(name, pattern) for pattern in options.patterns):
            torch.manual_seed(options.seed)
            failures[name] = first_failure(rival.tests(contract, options.seed))
    print(json.dumps(failures))


if __name__ == "__main__":
    main()
