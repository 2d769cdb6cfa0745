"""The build backend: Hatchling, with the kernels compiled into each wheel that is not editable."""

import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from hatchling.build import *  # noqa: F403
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

ROOT = Path(__file__).parent
CLUSTER_REQUIREMENTS = ["distributed", "pyarrow"]
"""What the cluster's learner imports. It runs once, to show the types of its kernels."""


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    """Asked for here, and not in `pyproject.toml`, so that an editable install needs none."""
    if not _wants_kernels():
        return []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for_commands = [it for it in project["dependencies"] if not it.startswith("scikit-learn")]
    return for_commands + CLUSTER_REQUIREMENTS


def _wants_kernels() -> bool:
    return os.environ.get("GAINRATIO_BUILD_KERNELS") != "0"


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable" or not _wants_kernels():
            return
        paths = filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        command = [sys.executable, str(ROOT / "build_kernels.py"), self._folder.name]
        if subprocess.run(command, env=environment).returncode:
            self.app.display_warning("The kernels were not built, and will compile on first use.")
            return
        build_data["force_include"][self._folder.name] = "gainratio/_runtime/compiled"
        build_data["pure_python"] = False
        # The machine code suits every Python and Numba, but only this system and architecture.
        platform = next(tag for tag in platform_tags() if not tag.startswith(("many", "musl")))
        build_data["tag"] = f"py3-none-{platform}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
