"""A compiled entry point: its file, and running it. This needs LLVM's loader, but not Numba."""

import ctypes
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import llvmlite
import llvmlite.binding as llvm

ENTRY_SYMBOL = "gainratio_entry"
"""Takes the tuple of arguments, their `classes_in` at some call that had the right signature, and
the size of an object's header. Returns the kernel's result; or the arguments, if they differ from
that call's in any type; or the classes, if the kernel failed."""
_ENTRY_TYPE = ctypes.PYFUNCTYPE(*[ctypes.py_object] * 3, ctypes.c_int64)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class Processor(NamedTuple):
    name: str
    features: str
    """As LLVM spells them, such as `+popcnt,-avx`."""

    @classmethod
    def host(cls) -> Self:
        _start_llvm()
        try:
            features = llvm.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot tell them on every system
            features = ""
        return cls(llvm.get_host_cpu_name(), features)

    @classmethod
    def generic(cls) -> Self:
        """On x86-64, one from 2013 on, as Polars asks for too. Rules count bits faster on it."""
        is_x86 = llvm.get_process_triple().startswith("x86_64")
        return cls("generic", "+avx2,+bmi,+bmi2,+popcnt" if is_x86 else "")

    def runs_here(self) -> bool:
        needed = {feature for feature in self.features.split(",") if feature.startswith("+")}
        return needed <= set(self.host().features.split(","))

    def target_machine(self) -> Any:
        """With the code model and relocations that Numba gives the same loader."""
        _start_llvm()
        target = llvm.Target.from_triple(llvm.get_process_triple())
        relocation = {"x86-64": "static", "ppc64le": "pic"}.get(target.name, "default")
        return target.create_target_machine(
            self.name, self.features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
        )


@cache
def _start_llvm() -> None:
    if llvmlite.__version__.startswith("0.44."):  # later versions refuse this call
        llvm.initialize()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()


class MachineCode(NamedTuple):
    object_file: bytes
    imports: list[str]
    """The functions that it calls and does not hold."""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is missing, or is not to the last bit what was written by this name."""
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, body):
            return None
        header, _, object_file = body.partition(b"\n")
        return cls(object_file, header.decode().split())

    def write(self, path: Path) -> None:
        body = " ".join(self.imports).encode() + b"\n" + self.object_file
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{os.urandom(8).hex()}")
        try:
            partial.write_bytes(_checksum(path, body) + body)
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).digest()


class LoadedCode:
    """Machine code in this process's memory. It runs without the interpreter's lock."""

    def __init__(self, code: MachineCode, provide_imports: Callable[[], None]) -> None:
        machine = Processor.generic().target_machine()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        if not all(map(llvm.address_of_symbol, code.imports)):
            provide_imports()
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()
        self.entry = _ENTRY_TYPE(self._engine.get_function_address(ENTRY_SYMBOL))
