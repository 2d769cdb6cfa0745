"""Finds an entry point's machine code: in the package, in the user's cache, or by compiling."""

import hashlib
import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from gainratio._runtime.fingerprint import fingerprint
from gainratio._runtime.jit import SHIPPED
from gainratio._runtime.machine_code import LoadedCode, MachineCode, Processor
from gainratio._runtime.signatures import Signature, digest_of
from gainratio.version import __version__

_RUNTIME = Path(__file__).parent
_TOOLCHAIN = ("compiler.py", "intrinsics.py", "machine_code.py", "wrapper.py")
"""The files that have a say in the machine code of every kernel."""


def load(function: Callable[..., Any], signature: Signature) -> LoadedCode:
    code = None
    if shipped_code_fits():
        code = MachineCode.read(SHIPPED / shipped_name(function, signature))
    return LoadedCode(code or _cached(function, signature), _import_numba)


@cache
def shipped_code_fits() -> bool:
    return SHIPPED.is_dir() and (SHIPPED / _release()).is_dir() and Processor.generic().runs_here()


def shipped_name(function: Callable[..., Any], signature: Signature) -> Path:
    return Path(_release(), _file_name(function, signature, function.__module__))


@cache
def _release() -> str:
    """A digest of the platform and the package's text, which all versions of Python read alike."""
    digest = hashlib.sha256(f"{sys.platform} {platform.machine()}".encode())
    for source in sorted(path.read_bytes() for path in _RUNTIME.parent.rglob("*.py")):
        digest.update(source)
    return digest.hexdigest()[:16]


def _file_name(function: Callable[..., Any], signature: Signature, key: str) -> str:
    return f"{function.__name__}-{digest_of(signature)}-{key}.kernel"


def _cached(function: Callable[..., Any], signature: Signature) -> MachineCode:
    from platformdirs import user_cache_path

    folder = os.environ.get("GAINRATIO_CACHE_DIR") or user_cache_path("gainratio")
    key = hashlib.sha256(_setting() + fingerprint(function)).hexdigest()[:20]
    path = Path(folder, _file_name(function, signature, key))
    if code := MachineCode.read(path):
        return code
    _announce_compiling()
    from gainratio._runtime.compiler import compile_entry

    code = compile_entry(function, signature, Processor.host())
    with suppress(OSError):  # a full or read-only disk costs only a compilation in each process
        code.write(path)
    return code


@cache
def _setting() -> bytes:
    """What cached code depends on besides the kernel. Machines may share a home folder."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    machine = sys.platform, sys.implementation.cache_tag, Processor.host(), variables
    sources = [(_RUNTIME / name).read_bytes() for name in _TOOLCHAIN if (_RUNTIME / name).exists()]
    # A frozen or zipped application has no such files.
    return repr(machine).encode() + (b"".join(sources) or __version__.encode())


@cache
def _announce_compiling() -> None:
    print("gainratio: compiling for this machine; later runs start at once", file=sys.stderr)


def _import_numba() -> None:
    from gainratio._runtime.compiler import provide_helpers

    provide_helpers()
