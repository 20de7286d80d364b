"""What the shell offers as you type."""

import glob
from os.path import isdir


def scenarios(incomplete: str) -> list[str]:
    from emulator.formats.networks.named import network_names
    from emulator.scenario.bundled import bundled_scenarios

    # 707 networks would bury the rest, so only their collections show until one is chosen.
    networks = {name if "/" in incomplete else f"{name.partition('/')[0]}/" for name in network_names()}
    return sorted([*bundled_scenarios(), *networks, *_files(incomplete)])


def routers(incomplete: str) -> list[str]:
    from emulator.routers.catalogue import BUILT_IN

    before, comma, last = incomplete.rpartition(",")
    own = [path for path in _files(last) if path.endswith((".py", "/"))]
    return [f"{before}{comma}{name}" for name in (*BUILT_IN, *own)]


def _files(incomplete: str) -> list[str]:
    return [f"{path}/" if isdir(path) else path for path in glob.glob(f"{glob.escape(incomplete)}*")]
