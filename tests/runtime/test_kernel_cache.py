"""Stored machine code only saves time: whatever befalls it, the answer is the same."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from gainratio._runtime import compiler, store
from gainratio._runtime.jit import forced
from gainratio._runtime.machine_code import Processor
from gainratio._runtime.signatures import signature_of

SOURCE = '''
from typing import NamedTuple
import numpy as np
from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel

FACTOR = 2
TABLE = np.array([1, 10])
UNUSED = 1

class Pair(NamedTuple):
    first: int
    second: int

@kernel
def scaled(value):
    """Scale it."""
    pair = Pair(value, FACTOR)
    return pair.first * pair.second

@EntryPoint
def total(values):
    return scaled(values[0]) + TABLE[1]
'''
VALUES = np.array([3])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAINRATIO_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run(cache, tmp_path, monkeypatch):
    """Define the kernel anew, as another process would. Gives the result, and if it compiled."""
    compile_entry, calls = compiler.compile_entry, []
    monkeypatch.setattr(compiler, "compile_entry", lambda *a: calls.append(a) or compile_entry(*a))

    def run(source=SOURCE, name="toy"):
        calls.clear()
        with forced("compiled"):
            return define(tmp_path / f"{name}.py", source).for_steps(1)(VALUES), bool(calls)

    return run


def define(path, source):
    path.write_text(source)
    return runpy.run_path(str(path), run_name="toy")["total"]


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("FACTOR = 2", "FACTOR = 5", 25),
        ("[1, 10]", "[1, 20]", 26),
        ("first * pair", "first + pair", 15),
        ("@kernel", "@inline_kernel", 16),
        ("first: int\n    second: int", "second: int\n    first: int", 16),
    ],
)
def test_a_change_to_what_a_kernel_reaches_compiles_it_again(run, old, new, result):
    assert run() == (16, True)
    assert run(SOURCE.replace(old, new)) == (result, True)


def test_a_kernel_may_share_its_name_with_a_field_that_it_reads(run):
    assert run(SOURCE.replace("scaled", "first")) == (16, True)


def test_a_constant_is_followed_into_another_module(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "limits", limits := ModuleType("limits"))
    source = "import limits" + SOURCE.replace("value, FACTOR", "value, limits.TIMES")
    for times, result in [(2, 16), (5, 25)]:
        limits.TIMES = times
        assert run(source) == (result, True)


def test_no_other_change_compiles_it_again(run):
    assert run() == (16, True)
    edited = SOURCE.replace("UNUSED = 1", "# A remark.\nUNUSED = 2").replace("Scale it", "Double")
    assert run(edited.replace("pair", "both"), name="elsewhere") == (16, False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: content[:512] + bytes(512) + content[1024:],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    ],
)
def test_a_damaged_file_is_replaced(run, cache, damage):
    run()
    [path] = cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert run() == (16, True)
    assert run() == (16, False)


def test_one_kernels_file_is_not_taken_for_anothers(run, cache):
    run()
    [first] = cache.iterdir()
    run(other := SOURCE.replace("FACTOR = 2", "FACTOR = 5"))
    [second] = set(cache.iterdir()) - {first}
    first.replace(second)
    assert run(other) == (25, True)


def test_a_folder_that_cannot_be_written_only_costs_time(run, cache):
    cache.touch()
    assert [run(), run()] == [(16, True)] * 2


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """The file of the kernel, in a package that ships it."""
    function, signature = define(tmp_path / "toy.py", SOURCE).function, signature_of((VALUES,))
    path = tmp_path / "shipped" / store.shipped_name(function, signature)
    compiler.compile_entry(function, signature, Processor.generic()).write(path)
    monkeypatch.setattr(store, "SHIPPED", tmp_path / "shipped")
    store.shipped_code_fits.cache_clear()
    yield path
    store.shipped_code_fits.cache_clear()


def test_shipped_code_needs_no_compiler_and_no_cache(shipped, run, cache):
    assert run() == (16, False)
    assert not cache.exists()


def test_damaged_shipped_code_is_not_run(shipped, run):
    content = shipped.read_bytes()
    shipped.write_bytes(content[:512] + bytes(512) + content[1024:])
    assert run() == (16, True)


def test_code_shipped_for_another_source_or_platform_is_not_run(shipped, run):
    shipped.parent.rename(shipped.parent.with_name("0" * 16))
    assert run() == (16, True)


def test_shipped_code_is_not_run_on_a_processor_that_lacks_its_instructions(
    shipped, run, monkeypatch
):
    monkeypatch.setattr(Processor, "generic", lambda: Processor("generic", "+popcnt"))
    monkeypatch.setattr(Processor, "host", lambda *_: Processor("generic", "-popcnt"))
    assert run() == (16, True)


SCRIPT = """
import runpy, sys, numpy
print(runpy.run_path(sys.argv[1])["total"].for_steps(1e9)(numpy.array([3])), "numba" in sys.modules)
"""
FULL_DISK = """
import resource, sys
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
"""


def start(folder, prelude="", source=SOURCE):
    path = Path(folder, f"{os.urandom(4).hex()}.py")
    path.write_text(source)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", prelude + SCRIPT, path], **pipes)


def test_two_processes_can_fill_the_cache_at_once_and_a_third_needs_no_numba(cache, tmp_path):
    both = [process.communicate() for process in [start(tmp_path), start(tmp_path)]]
    assert all(output.startswith("16 ") for output, _ in both)
    assert any("compiling" in messages for _, messages in both)
    assert start(tmp_path).communicate() == ("16 False\n", "")


def test_a_full_disk_only_costs_time(cache, tmp_path):
    pytest.importorskip("resource")
    assert start(tmp_path, FULL_DISK).communicate()[0] == "16 True\n"
    assert not list(cache.iterdir())


def test_a_kernel_that_calls_numbas_library_gets_it_in_a_later_process(cache, tmp_path):
    source = SOURCE.replace("+ TABLE[1]", "+ math.frexp(values[0] * 1.0)[1]") + "import math"
    assert start(tmp_path, source=source).communicate()[0] == "8 True\n"
    assert start(tmp_path, source=source).communicate() == ("8 True\n", "")


def test_numbas_switch_for_debugging_leaves_the_kernels_interpreted(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert start(tmp_path).communicate() == ("16 False\n", "")
