"""Compiles with Cython each module that has a `.pxd` file of C types beside it. Run it from the root.

What has not changed since the last time is not compiled again.
"""

import argparse
import hashlib
import os
import shutil
import sysconfig
from pathlib import Path

import Cython
from Cython.Build import cythonize
from setuptools import Distribution, Extension

_ENDING = sysconfig.get_config_var("EXT_SUFFIX")
# What Cython would otherwise repeat in every module.
_SHARED = "emulator.engine.kernel._cython"
_DIRECTIVES = {
    "language_level": 3,
    # The `.pxd` files alone give types, so the annotations stay what mypy needs.
    "annotation_typing": False,
    "auto_pickle": False,
    "binding": False,
    "initializedcheck": False,
    # A router may pass None for a port, which must raise an error and not crash the process.
    "nonecheck": True,
    # Where Python would go on to a longer integer, this raises an error and gives no wrong number.
    "overflowcheck": True,
}
# A fused multiply and add would round otherwise than Python does.
_FLAGS = ["-O2", "-g0", "-ffp-contract=off"] if os.name == "posix" else []


def compile_all(work: Path) -> dict[Path, Path]:
    """Each compiled module, and its place in the package."""
    sources = [types.with_suffix(".py") for types in sorted(Path("emulator").rglob("*.pxd"))]
    files = {".".join(source.with_suffix("").parts): source for source in sources}
    files[_SHARED] = work / "_cython.c"
    extensions = [Extension(name, [str(file)], extra_compile_args=_FLAGS) for name, file in files.items()]
    work.mkdir(parents=True, exist_ok=True)
    cores = os.cpu_count() or 1
    modules = cythonize(
        extensions,
        build_dir=str(work),
        nthreads=cores,
        quiet=True,
        compiler_directives=_DIRECTIVES,
        shared_utility_qualified_name=_SHARED,
    )
    folders = [f"--build-lib={work / 'lib'}", f"--build-temp={work / 'objects'}"]
    build(modules, ["--quiet", "build_ext", f"--parallel={cores}", *folders])
    places = [Path(name.replace(".", "/") + _ENDING) for name in files]
    return {work / "lib" / place: place for place in places}


def build(modules: list[Extension], arguments: list[str]) -> None:
    distribution = Distribution({"ext_modules": modules, "script_args": arguments, "packages": []})
    distribution.parse_command_line()
    distribution.run_commands()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("into", type=Path, help="the folder that holds `emulator`, or is to")
    parser.add_argument("--work", type=Path, default=Path("build"), help="where earlier results are kept")
    options = parser.parse_args()
    into = options.into
    for old in into.glob(f"emulator/**/*{_ENDING}"):
        old.unlink()
    if os.environ.get("QROUTE_COMPILE") == "0":
        return
    recipe = hashlib.sha256(repr((Cython.__version__, _ENDING, _DIRECTIVES, _FLAGS)).encode()).hexdigest()
    for module, place in compile_all(options.work / f"cython-{recipe[:8]}").items():
        (into / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(module, into / place)


if __name__ == "__main__":
    main()
