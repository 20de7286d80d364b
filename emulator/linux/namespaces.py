"""Namespaces that end with qroute.

A keeper is the first process of a PID namespace, and leaves when its socket to qroute closes. The kernel then
kills every process in it, and with them go the other namespaces and their devices, however qroute ended.
"""

import ctypes
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from emulator.errors import InputError, require_extra

TUN, TAP = 0x1001, 0x1002
_NEW_MOUNTS, _NEW_USER, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x10000000, 0x20000000, 0x40000000
_BIND, _RECURSIVE, _PRIVATE, _NO_SUID_DEV_OR_EXEC = 0x1000, 0x4000, 0x40000, 0xE
_TUNSETIFF = 0x400454CA
# With this process's own path, so that the keeper is of the same copy of qroute.
_KEEPER = """import contextlib, importlib, socket, sys
_, module, link, *sys.path[:] = sys.argv
with contextlib.suppress(ConnectionError):
    importlib.import_module(module).main(socket.socket(fileno=int(link)))"""


class MissingError(Exception):
    """Says what this machine lacks."""


def require_linux(what: str) -> None:
    if sys.platform != "linux":
        raise InputError(f"{what} need Linux's network namespaces and TUN devices; try a VM or WSL 2")
    require_extra("pyroute2", "tun", f"running {what}")


@contextmanager
def keeper(module: str, kind: socket.SocketKind, stdout: int | None = None) -> Iterator[socket.socket]:
    """Runs the module's `main` in a new process, with the other end of this socket."""
    link, far_end = socket.socketpair(type=kind)
    with ExitStack() as stack:
        with far_end:
            command = [sys.executable, "-P", "-c", _KEEPER, module, str(far_end.fileno()), *sys.path]
            # In a session of its own, so that Ctrl-C reaches qroute alone.
            process = subprocess.Popen(
                command, pass_fds=[far_end.fileno()], stdout=stdout, start_new_session=True
            )
        stack.callback(process.wait)
        yield stack.enter_context(link)


def become_keeper(link: socket.socket) -> None:
    """Returns in the first process of new namespaces, from which the host's network cannot be reached."""
    user, group = os.geteuid(), os.getegid()
    what = "user namespaces (see the sysctls user.max_user_namespaces, kernel.unprivileged_userns_clone and "
    with needing(f"{what}kernel.apparmor_restrict_unprivileged_userns), or root"):
        # Even root takes one if it can, as it then has no way back to the host's network.
        if _libc().unshare(_NEW_USER) == 0:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"0 {user} 1")
            Path("/proc/self/gid_map").write_text(f"0 {group} 1")
        _check(_libc().unshare(_NEW_MOUNTS | _NEW_PIDS | _NEW_NETWORK))
        _check(_libc().mount(None, b"/", None, _RECURSIVE | _PRIVATE, None))
    if os.fork():
        link.close()
        os.wait()
        sys.exit()


def new_network() -> None:
    """For this thread alone."""
    with needing("network namespaces"):
        _check(_libc().unshare(_NEW_NETWORK))


def enter_network(network: int) -> None:
    """With mounts of its own."""
    _check(_libc().setns(network, _NEW_NETWORK))
    _check(_libc().unshare(_NEW_MOUNTS))


def new_device(name: str, kind: int) -> int:
    """In this thread's network. It lasts as long as the file that is returned."""
    import fcntl

    with needing("TUN devices (/dev/net/tun; try `modprobe tun`, or give the container that device)"):
        device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", name.encode(), kind))
    return device


def mount(kind: str, target: str) -> None:
    _check(_libc().mount(kind.encode(), target.encode(), kind.encode(), _NO_SUID_DEV_OR_EXEC, None))


def bind(source: str, target: str) -> None:
    _check(_libc().mount(os.fsencode(source), target.encode(), None, _BIND, None))


@contextmanager
def needing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MissingError(f"need {what}: {error.strerror}") from None


def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
