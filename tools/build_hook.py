"""Compiles the per-hop modules into the wheel with mypyc. If that fails, the wheel is plain Python."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# These must not await uncompiled code: mypyc passes a cancellation on with a form of `throw` that Python 3.12
# warns of.
PER_HOP = [
    "emulator/engine/kernel/calendar.py",
    "emulator/engine/kernel/channel.py",
    "emulator/engine/kernel/events.py",
    "emulator/engine/kernel/sampled_channel.py",
    "emulator/engine/kernel/sampled_queue.py",
    "emulator/engine/kernel/wakeup.py",
    "emulator/engine/control_budget.py",
    "emulator/engine/measures/monitor.py",
    "emulator/engine/node/held_packets.py",
    "emulator/engine/node/node.py",
    "emulator/engine/node/route_reader.py",
    "emulator/engine/node/service_queue.py",
    "emulator/engine/traffic/rate_feed.py",
    "emulator/engine/measures/reordering.py",
    "emulator/engine/traffic/tcp/sockets.py",
    "emulator/engine/traffic/feeds.py",
    "emulator/network/packet.py",
    "emulator/routers/protocols/bfd.py",
    "emulator/routers/protocols/flooding.py",
    "emulator/routers/liveness.py",
    "emulator/routers/pins.py",
    "emulator/routers/learners/q_multipath/adjacency.py",
    "emulator/routers/learners/q_multipath/prices.py",
    "emulator/routers/port.py",
    "emulator/routers/protocols/spf.py",
    "emulator/routers/split.py",
    *(
        f"emulator/transport/tcp/{name}.py"
        for name in (
            "congestion",
            "hystart",
            "rack",
            "receiver",
            "round_trips",
            "scoreboard",
            "segments",
            "sender",
        )
    ),
]
# The build has none of qroute's libraries, so their types are unknown, and it is not the place to check ours.
_OPTIONS = ["--ignore-missing-imports", "--follow-imports=silent", "--no-site-packages", "--config-file="]
_SETUP = f"""
import os
from mypyc.build import mypycify
from setuptools import setup
modules = mypycify({[*_OPTIONS, *PER_HOP]!r}, opt_level="2", debug_level="0", group_name="emulator.per_hop")
for module in modules:
    # A fused multiply and add would round otherwise than Python does.
    module.extra_compile_args += ["-ffp-contract=off"] if os.name == "posix" else []
setup(ext_modules=modules, packages=[], script_args=["build_ext", "--inplace"])
"""


class CompilingHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        # In an editable install, a compiled module would hide every later change to its source.
        if version == "editable" or os.environ.get("QROUTE_COMPILE") == "0":
            return
        folder = Path(self._scratch.name)
        shutil.copytree(Path(self.root, "emulator"), folder / "emulator")
        built = subprocess.run([sys.executable, "-c", _SETUP], cwd=folder, capture_output=True, text=True)
        if built.returncode:
            self.app.display_warning(
                f"qroute runs uncompiled, and several times slower:\n{built.stdout}{built.stderr}"
            )
            return
        for module in (folder / "emulator").rglob(f"*{sysconfig.get_config_var('EXT_SUFFIX')}"):
            build_data["force_include"][str(module)] = module.relative_to(folder).as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
