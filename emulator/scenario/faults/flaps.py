"""How often a lossy link loses so many hellos in a row that its routers give it up for a while."""

from emulator.routers.interface import Router

# At so many a second, a link is out of use for about half a percent of the time.
FREQUENT_FLAPS = 0.005
# With fewer than this to be expected, there is none in 19 runs of 20.
NO_FLAPS = 0.05
# For a router that does not name its timers so.
_USUAL_TIMERS = {"hello_ms": 300.0, "dead_ms": 900.0}


def flaps_a_second(loss: float, settings: Router.Settings) -> float:
    hello_ms, dead_ms = (float(getattr(settings, name, usual)) for name, usual in _USUAL_TIMERS.items())
    misses = max(int(dead_ms / hello_ms), 1)
    return 2_000 / hello_ms * loss**misses if loss < 1 else 0.0
