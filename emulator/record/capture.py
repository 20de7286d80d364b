"""A run's pcapng file. The frames of its routing daemons go in it by themselves."""

from collections.abc import Collection
from pathlib import Path

from emulator.engine.emulation import Emulation
from emulator.formats.pcapng import ETHERNET, PcapFile


def capture_of(emulation: Emulation, path: Path, links: Collection[int] = ()) -> PcapFile:
    """No `links` means all."""
    network = emulation.network

    def name_of(direction: int) -> str:
        channel = network.channel_list[direction]
        return f"{network.nodes[channel.source].name} > {network.nodes[channel.target].name}"

    def add(direction: int, at: int, frame: bytes) -> None:
        if not links or direction // 2 in links:
            file.add(direction, ETHERNET, at, frame)

    file = PcapFile(path, name_of)
    if emulation.real_routers:
        emulation.real_routers.on_frame = add
    return file
