"""A transport that has one segment under way at a time. docs/tcp.md explains it."""

from emulator import Socket, Transport

TIMEOUT_MS = 200


class Sender:
    def __init__(self, socket: Socket) -> None:
        self.socket, self.offset = socket, 0
        self.timer = socket.timer(lambda: self.send(again=True))
        self.send()

    def send(self, again: bool = False) -> None:
        socket = self.socket
        left = socket.size - self.offset if socket.size else socket.segment_bytes * (not socket.is_stopped)
        if length := min(left, socket.segment_bytes):
            socket.send((self.offset, length), length, again)
            self.timer.set(TIMEOUT_MS)

    def on_message(self, wanted: int) -> None:
        if wanted > self.offset:
            self.offset = wanted
            self.timer.cancel()
            self.send()


class Receiver:
    def __init__(self, socket: Socket) -> None:
        self.socket, self.wanted = socket, 0

    def on_message(self, segment: tuple[int, int]) -> None:
        offset, length = segment
        if offset == self.wanted:
            self.socket.deliver(offset, length)
            self.wanted += length
        self.socket.send(self.wanted)


class StopAndWait(Transport):
    def sender(self, socket: Socket) -> Sender:
        return Sender(socket)

    def receiver(self, socket: Socket) -> Receiver:
        return Receiver(socket)
