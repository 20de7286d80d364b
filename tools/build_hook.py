"""Adds plotly's script and the compiled modules to the wheel. If compiling fails, it is plain Python."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WheelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            # It is compiled in place, by `make compiled`, and reads the script from plotly itself.
            build_data["dependencies"].append("plotly>=6.0")
            return
        self._add_plotly(build_data)
        if os.environ.get("QROUTE_COMPILE") != "0":
            self._add_compiled(build_data)

    def _add_plotly(self, build_data: dict[str, Any]) -> None:
        """The pages need one file of that package's 70 MB."""
        for file in distribution("plotly").files:
            if file.name in ("plotly.min.js", "LICENSE.txt"):
                build_data["force_include"][str(file.locate())] = f"emulator/reports/plotly/{file.name}"

    def _add_compiled(self, build_data: dict[str, Any]) -> None:
        folder = Path(self._scratch.name)
        work = Path(self.root, "build") if os.access(self.root, os.W_OK) else folder / "build"
        command = [sys.executable, "tools/compiling.py", str(folder), f"--work={work}"]
        built = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if built.returncode:
            self.app.display_warning(
                f"qroute runs uncompiled, and many times slower:\n{built.stdout}{built.stderr}"
            )
            return
        for module in (folder / "emulator").rglob(f"*{sysconfig.get_config_var('EXT_SUFFIX')}"):
            build_data["force_include"][str(module)] = module.relative_to(folder).as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
