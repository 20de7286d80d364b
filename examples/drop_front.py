"""A queue discipline of your own: a full queue drops its oldest packet, so that TCP hears of it sooner.

qroute run tcp-cut --set topology.defaults.discipline=examples/drop_front.py:DropFront
"""

from emulator import Discipline, PacketQueue


class DropFront(Discipline):
    def start(self):
        self.queue = PacketQueue()

    def enqueue(self, packet, now):
        while self.queue.count and not self.has_room(self.queue):
            self.overflow(self.queue.pop())
        self.tail_drop(self.queue, packet)

    def dequeue(self, now):
        return self.queue.pop()
