import math

import pytest

from emulator import InputError
from emulator.network.units import BANDWIDTH, FACTOR, LATENCY, LOSS, QUEUE, RATE, SIZE, TIME


@pytest.mark.parametrize(
    ("quantity", "text", "value"),
    [
        (TIME, 2, 2e9),
        (TIME, "200ms", 2e8),
        (TIME, "1.5 Min", 9e10),
        (LATENCY, "5", 5e6),
        (LATENCY, "10 µs", 1e4),
        (LATENCY, "10\u03bcs", 1e4),
        (LATENCY, "1e-3", 1e3),
        (BANDWIDTH, 9600, 9600),
        (BANDWIDTH, "10Mbps", 1e7),
        (BANDWIDTH, "10 MBPS", 1e7),
        (BANDWIDTH, "2.5 Gbit/s", 2.5e9),
        (BANDWIDTH, "10G", 1e10),
        (BANDWIDTH, "10 MB/s", 8e7),
        (BANDWIDTH, "Unlimited", math.inf),
        (SIZE, "1.5kB", 1500),
        (RATE, "2kpps", 2000),
        (RATE, "20_000", 20_000),
        (LOSS, "20%", 0.2),
        (QUEUE, 0, 0),
    ],
)
def test_reads(quantity, text, value):
    assert quantity.parse(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("quantity", "text", "cause"),
    [
        (LATENCY, "-1ms", "cannot be negative"),
        (LATENCY, "5 mss", "did you mean 'ms'"),
        (LATENCY, "5Mbps", "unknown latency unit"),
        (LATENCY, math.nan, "must be a number"),
        (LATENCY, True, "must be a number"),
        (LATENCY, "1,5", "with a point"),
        (TIME, "1e999", "past the limit"),
        (BANDWIDTH, 0, "at least"),
        (LOSS, 20, "past the limit of 1"),
        (FACTOR, "+30%", "reads as a rise"),
        (QUEUE, 1.5, "whole number"),
    ],
)
def test_refuses(quantity, text, cause):
    with pytest.raises(InputError, match=cause):
        quantity.parse(text)
