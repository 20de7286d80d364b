"""The installed programs of FRR and BIRD."""

import re
import shutil
import subprocess
from functools import cache

from emulator.errors import InputError
from emulator.routers.daemons.orders import home_of

_FOLDERS = "/usr/lib/frr:/usr/libexec/frr:/usr/sbin:/usr/local/sbin"


def path_of(program: str) -> str:
    if not (path := shutil.which(program) or shutil.which(program, path=_FOLDERS)):
        package = "bird2" if program.startswith("bird") else "frr"
        raise InputError(f"{program} is not installed; on Debian or Ubuntu: apt install {package}")
    return path


def version_of(program: str) -> str:
    return f"{'BIRD' if program == 'bird' else 'FRR'} {_version(path_of(program))}".strip()


def vtysh_at(node: int) -> list[str]:
    # Or it would keep a history in the user's home.
    home = home_of(node)
    environment = ["env", f"HOME={home}", "VTYSH_HISTFILE=/dev/null"]
    return [*environment, path_of("vtysh"), "--vty_socket", home, "--config_dir", home]


def birdc_at(node: int) -> list[str]:
    return [path_of("birdc"), "-s", bird_socket(node)]


def bird_socket(node: int) -> str:
    return f"{home_of(node)}/bird.ctl"


@cache
def _version(path: str) -> str:
    said = subprocess.run([path, "--version"], capture_output=True, text=True)
    number = re.search(r"\d+(\.\d+)+", said.stdout + said.stderr)
    return number[0] if number else ""
