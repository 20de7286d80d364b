"""The disciplines that choose among classes, against queueing theory."""

import pytest

import emulator
from tests.helpers import drops, scenario, steady


def one_link(discipline, classes, traffic, queue=100, **settings):
    defaults = {"bandwidth": "8Mbps", "queue": queue, "discipline": discipline}
    given = scenario("A B 1", traffic=traffic, defaults=defaults, classes=classes, **settings)
    return emulator.run(given, router="shortest-path")


@pytest.mark.parametrize(("loads", "sizes"), [((0.3, 0.5), (200, 1500)), ((0.6, 0.1), (1000, 300))])
def test_priority_waits_as_cobham_found(loads, sizes):
    # At 8 Mbit/s a byte takes 1 µs.
    traffic = [
        {"from": "A", "to": "B", "rate": load * 1e6 / size, "size": size, "class": name}
        for name, load, size in zip("hl", loads, sizes, strict=True)
    ]
    found = one_link("priority", ["h", "l"], traffic, "unlimited", duration=400, skip_quiet=False)["classes"]
    residual_ms = sum(load * size / 2e3 for load, size in zip(loads, sizes, strict=True))
    waits = [found[name]["delay_ms"]["mean"] - 1 - size / 1e3 for name, size in zip("hl", sizes, strict=True)]
    first = residual_ms / (1 - loads[0])
    assert waits == pytest.approx([first, first / (1 - sum(loads))], rel=0.05)


def test_under_priority_only_the_last_class_loses_the_excess():
    traffic = [steady("A", "B", "6Mbps", **{"class": name}) for name in "hl"]
    summary = one_link("priority", ["h", "l"], traffic, queue=10, duration=10)
    assert [one["loss"] for one in summary["classes"].values()] == pytest.approx([0, 2 / 3], abs=0.003)
    assert drops(summary).keys() == {"queue_full"}


@pytest.mark.parametrize(
    ("weights", "megabits", "shares"),
    [
        ((1, 2, 5), (8, 8, 8), (1, 2, 5)),
        ((30, 0.5, 9.5), (8, 8, 8), (6, 0.1, 1.9)),
        # What a class leaves goes to the others by their weights.
        ((1, 2, 5), (8, 8, 2), (2, 4, 2)),
    ],
)
def test_drr_shares_bytes_by_weight_whatever_the_sizes(weights, megabits, shares):
    sizes, seconds = (1500, 100, 4000), 20
    classes = [{"name": name, "weight": weight} for name, weight in zip("abc", weights, strict=True)]
    traffic = [
        steady("A", "B", f"{rate}Mbps", size=size, **{"class": name})
        for name, rate, size in zip("abc", megabits, sizes, strict=True)
    ]
    found = one_link("drr", classes, traffic, queue=20, duration=seconds, warmup=0)["classes"].values()
    carried = [one["delivered"] * size * 8 / seconds / 1e6 for one, size in zip(found, sizes, strict=True)]
    assert carried == pytest.approx(shares, rel=0.02)
