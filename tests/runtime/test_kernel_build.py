"""A wheel ships every entry point, for the one signature that it is called with."""

from collections import Counter

import pytest

import build_kernels


def test_the_build_finds_one_signature_for_each_entry_point():
    pytest.importorskip("distributed")
    functions = [entry.function for entry in build_kernels.entry_points()]
    found = Counter((job.module, job.name) for job in build_kernels.find_jobs())
    assert functions
    assert found == {(it.__module__, it.__name__): 1 for it in functions}, (
        "for one that is missing, add a step that reaches it to build_kernels._use_the_product"
    )
