"""A run's frames, in bounded memory: when there are too many, the least telling are merged."""

from bisect import bisect_right

from emulator.record.frames import Frame

MOST_FRAMES = 1_500
MOST_BYTES = 64 * 2**20
# For a record whose rows are at set times, and so are not merged.
MOST_REGULAR_FRAMES, MOST_REGULAR_LINK_ROWS = 200_000, 20_000_000
_RECENT_SHARE = 0.2
_MERGED_SHARE = 0.15
# How much more a moment is worth keeping if routes, or the network itself, changed there.
_WORTH = {"routes": 20, "link_states": 1e6}


class Timeline:
    def __init__(self, frames: list[Frame] | None = None, merges: bool = True) -> None:
        self._merges = merges
        self.frames = frames or []
        # What happened after the scenario's end. It completes the totals, and is not replayed.
        self.run_out: Frame | None = None
        self.size = sum(frame.size for frame in self.frames)

    def append(self, frame: Frame) -> None:
        self.frames.append(frame)
        self.size += frame.size
        if self._merges or len(self.frames) > 2 * MOST_REGULAR_FRAMES:
            self.shrink(MOST_FRAMES, MOST_BYTES)

    def after(self, time: int) -> Frame | None:
        index = bisect_right(self.frames, time, key=lambda frame: frame.end)
        return self.frames[index] if index < len(self.frames) else None

    def shrink(self, most_frames: int, most_bytes: int) -> None:
        """Merging loses moments to scrub to. The totals, and the state at each moment left, stay right."""
        while len(self.frames) > most_frames or (self.size > most_bytes and len(self.frames) > 10):
            frames = self.frames
            # The first frame is the state at the start, and the latest ones may be on screen.
            candidates = range(1, len(frames) - 1 - int(_RECENT_SHARE * len(frames)))
            by_bytes = len(frames) <= most_frames
            ranked = sorted(candidates, key=lambda index: _worth(frames[index], frames[index + 1], by_bytes))
            chosen = set(ranked[: 1 + int(_MERGED_SHARE * len(frames))])
            self.frames, index = [], 0
            while index < len(frames):
                merge = index in chosen
                self.frames.append(frames[index].merged_with(frames[index + 1]) if merge else frames[index])
                index += 1 + merge
            self.size = sum(frame.size for frame in self.frames)


def _worth(frame: Frame, later: Frame, per_byte: bool) -> float:
    """What would be lost with the boundary between two frames."""
    worth = float(later.end - frame.start)
    for part, factor in _WORTH.items():
        if part in frame.parts:
            worth *= factor
    return worth / min(frame.size, later.size) if per_byte else worth
