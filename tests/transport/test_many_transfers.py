"""Memory follows the transfers that are under way, and those have a limit."""

import gc
from types import SimpleNamespace

import pytest

import emulator
from emulator.engine.traffic.tcp import source as transfers
from emulator.engine.traffic.tcp.sockets import NodeSocket, Transfer
from emulator.errors import RunError
from tests.helpers import scenario

SMALL = {"from": "A", "to": "B", "tcp": "cubic", "bytes": "1kB"}


def test_a_finished_transfer_leaves_no_objects_though_its_timers_have_not_run_out(monkeypatch):
    monkeypatch.setattr(transfers, "_TRANSFERS_BETWEEN_COLLECTIONS", 2_010)
    alive, with_transfers = [], []

    def collect_and_count():
        gc.collect()
        alive.append(sum(type(one) is NodeSocket for one in gc.get_objects()))
        with_transfers.append(sum(type(one) in (NodeSocket, Transfer) for one in gc.get_objects()))

    monkeypatch.setattr(transfers, "gc", SimpleNamespace(collect=collect_and_count))
    given = scenario("A B 1", traffic=[SMALL | {"rate": 5_000, "arrivals": "constant"}], duration=0.5)
    assert emulator.run(given, router="shortest-path")["tcp"]["completed"] == 2_500
    # Each has two, and twenty are under way at a time.
    assert 0 < max(alive) < 2 * 30
    # Some more transfers have been drawn ahead.
    assert max(with_transfers) < 3 * 420


def test_too_many_that_start_together_are_refused_before_the_run():
    together = [SMALL | {"conversations": 100_001}] * 2
    with pytest.raises(emulator.InputError, match=r"too many transfers at once .* 200,002"):
        emulator.run(scenario("A B 1", traffic=together))


def test_transfers_that_pile_up_stop_the_run_and_those_that_finish_do_not(monkeypatch):
    monkeypatch.setattr(transfers, "MAX_OPEN_TRANSFERS", 500)
    given = scenario("A B 1", traffic=[SMALL | {"rate": 1_000}], duration=1)
    assert emulator.run(given)["tcp"]["completed"] > 900
    with pytest.raises(RunError, match="arrive faster than they finish"):
        emulator.run(given, set={"topology.defaults.bandwidth": "100kbps"})
