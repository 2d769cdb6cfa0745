"""The cache of compiled kernels only saves time: whatever befalls it, the answer is the same."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gainratio

SCRIPT = """
import numpy as np
from gainratio.predict.probabilities import decide
print(decide(np.tile([0.25, 0.75], (100_000, 1))).sum())
"""
FULL_DISK = """
import resource, sys
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
"""


def start(cache, prelude=""):
    return subprocess.Popen(
        [sys.executable, "-c", prelude + SCRIPT],
        env=os.environ | {"GAINRATIO_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def had_to_compile(process):
    output, messages = process.communicate()
    assert output == "100000\n", messages
    return "compiling" in messages


def test_two_processes_can_fill_the_cache_at_once(tmp_path):
    both = [start(tmp_path), start(tmp_path)]
    assert sum(map(had_to_compile, both)) >= 1
    assert not had_to_compile(start(tmp_path))


@pytest.mark.parametrize(("suffix", "bytes_left"), [("nbi", 0), ("nbc", 100)])
def test_a_file_that_was_cut_short_is_replaced(suffix, bytes_left, tmp_path):
    assert had_to_compile(start(tmp_path))
    [path] = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, bytes_left)
    assert had_to_compile(start(tmp_path))
    assert not had_to_compile(start(tmp_path))


def test_a_full_disk_only_costs_time(tmp_path):
    pytest.importorskip("resource")
    assert had_to_compile(start(tmp_path, FULL_DISK))
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_folder_that_cannot_be_written_never_brings_back_an_older_kernel(tmp_path):
    """Numba then caches beside the source, where it sees a change to one file only."""
    package = tmp_path / "gainratio"
    shutil.copytree(
        Path(gainratio.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "file").touch()
    cache, prelude = tmp_path / "file" / "cache", f"import sys; sys.path[0] = {str(tmp_path)!r}"
    assert had_to_compile(start(cache, prelude))
    assert not had_to_compile(start(cache, prelude))
    with (package / "_runtime" / "jit.py").open("a") as imported:
        imported.write("RELEASE = 2\n")
    assert had_to_compile(start(cache, prelude))
