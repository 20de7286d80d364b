import polars as pl
import pytest

import emulator
from emulator import InputError
from emulator.engine.phases.skipping import quiet_time
from emulator.scenario import notes
from emulator.scenario.loader import load
from tests.helpers import TRIANGLE, drops, scenario, steady

DAY = 86_400
MATRICES = "time,source,target,Mbps\n2026-12-22 00:00,A,B,4\n2026-12-22 12:00,A,B,12\n"
OUTAGES = "start,end,link\n2026-12-22 09:00:00,2026-12-22 09:00:45,A-B\n"


def a_day(**settings):
    traffic = [{"matrix": MATRICES, "arrivals": "constant"}]
    settings = {"router": "link-state", "duration": None, "outages": OUTAGES, **settings}
    return scenario(TRIANGLE, traffic=traffic, defaults={"bandwidth": "100M"}, **settings)


@pytest.mark.many_packets
@pytest.mark.parametrize("router", ["link-state", "q-multipath", "distance-vector"])
def test_a_day_is_played_at_its_true_speed(router, tmp_path):
    summary = emulator.run(a_day(router=router), out=tmp_path / "day")
    assert summary["duration_s"] == DAY > summary["skipped_s"] > DAY - 60
    assert summary["sent"] == pytest.approx(1_000 * DAY, rel=2e-3)
    # One reroute: 10 ms to the signal and 1 ms on the wire, at 500 packets a second.
    assert drops(summary)["link_down"] == pytest.approx(5.5, abs=1)
    assert summary["loss"] < 3e-7
    assert summary["hops"]["mean"] == pytest.approx(1 + 45 * 500 / (1_000 * DAY), abs=1e-5)
    assert [event["time"] for event in summary["events"]] == [
        "2026-12-22T09:00:00+00:00",
        "2026-12-22T09:00:45+00:00",
    ]
    assert summary["utilisation"]["max"] == pytest.approx(0.08, abs=0.001)
    assert summary["peak_utilisation"]["time"] == "2026-12-22T12:00:00+00:00"
    series = pl.read_parquet(tmp_path / "day/series.parquet")
    assert (series["sent"].sum(), series["delivered"].sum()) == (summary["sent"], summary["delivered"])
    assert {**emulator.run(tmp_path / "day"), "cpu_s": 0} == {**summary, "cpu_s": 0}


def test_a_warmup_comes_before_the_day_and_takes_none_of_it():
    summary = emulator.run(a_day(warmup=15, history={"timezone": "Europe/Oslo"}))
    assert summary["duration_s"] == DAY + 15
    assert summary["sent"] == pytest.approx(1_000 * DAY, rel=2e-3)
    assert (summary["events"][0]["at_s"], summary["events"][0]["time"]) == (
        32_415,
        "2026-12-22T09:00:00+01:00",
    )


def test_a_day_that_is_squeezed_still_shows_calendar_times(qroute, tmp_path):
    summary = emulator.run(a_day(duration=2, history={"compress": DAY / 2}), out=tmp_path / "day")
    assert (summary["events"][0]["at_s"], summary["skipped_s"]) == (0.75, 0)
    assert "09:00:00 fail A-B" in qroute("run", "day").stdout


def test_a_shorter_duration_plays_the_start_of_the_day_at_true_speed_and_says_so():
    summary = emulator.run(a_day(duration="10h"))
    assert [event["at_s"] for event in summary["events"]] == [32_400, 32_445]
    assert summary["delivered"] == pytest.approx(500 * 36_000, rel=2e-3)
    assert "only the first 36,000 s of the records' 86,400 s" in summary["warnings"][0]


@pytest.mark.many_packets
@pytest.mark.parametrize(
    ("router", "fault"),
    [
        ("link-state", {"fail": ["A", "B"], "silent": True}),
        ({"name": "link-state", "preset": "ospf"}, {"fail": ["A", "B"], "silent": True}),
        ({"name": "distance-vector", "preset": "rip"}, {"crash": "B"}),
        ("shortest-path", {"fail": ["A", "B"]}),
        ("q-multipath", {"degrade": ["A", "B"], "latency": 50}),
        ("link-state", {"degrade": ["A", "B"], "bandwidth": "0.75M"}),
    ],
)
def test_skipping_agrees_with_playing_every_moment(router, fault):
    events = [{"at": 20, "for": 100, **fault}]
    given = scenario(TRIANGLE, *events, traffic=[steady("A", "C", 100)], router=router, duration=200)
    given["topology"]["defaults"] = {"bandwidth": "10M", "queue": 20}
    whole, skipping = (emulator.run(given | {"skip_quiet": skip}) for skip in (False, True))
    assert (whole["skipped_s"], skipping["skipped_s"] > 20) == (0, True)
    assert skipping["sent"] == pytest.approx(whole["sent"], rel=0.01)
    assert skipping["loss"] == pytest.approx(whole["loss"], abs=0.003)
    assert skipping["delay_ms"] == pytest.approx(whole["delay_ms"], rel=0.03)
    assert skipping["dropped"] == pytest.approx(whole["dropped"], abs=60)
    assert skipping["stretch"] == pytest.approx(whole["stretch"], rel=0.01)
    assert skipping["utilisation"]["max"] == pytest.approx(whole["utilisation"]["max"], rel=0.02)


def test_packets_that_are_under_way_when_a_silent_cut_is_noticed_are_not_counted_as_lost():
    cut, traffic = {"at": 1, "fail": "B-C", "silent": True}, [steady("A", "C", "40Gbps")]
    given = scenario("A B 10, B C 10, A D 20, D C 25", cut, traffic=traffic, router="link-state", duration=60)
    summary = emulator.run(given | {"skip_quiet": True})
    # Five million a second, for the 10 ms of the wire and the 671 ms until B's session times out.
    assert summary["skipped_s"] > 55
    assert drops(summary) == pytest.approx({"link_down": 5_000 * 681}, rel=0.001)


def test_each_fault_answers_for_what_it_loses_in_skipped_time():
    events = {"at": 10, "degrade": "A-B", "loss": 0.1}, {"at": 20, "crash": "C"}, {"at": 30, "fail": "A-D"}
    traffic = steady("A", "B", 100), steady("C", "A", 50), steady("A", "D", 200)
    given = scenario("A B 1, A C 1, A D 1", *events, traffic=traffic, duration=1_000, skip_quiet=True)
    summary = emulator.run(given, router="shortest-path", set={"topology.defaults.bandwidth": "10M"})
    lost = {"link_loss": 9_900, "node_down": 49_000, "link_down": 194_000}
    assert summary["skipped_s"] > 900
    assert drops(summary) == pytest.approx(lost, rel=0.03)
    assert [event["lost"] for event in summary["events"]] == pytest.approx(list(lost.values()), rel=0.03)


def test_a_deep_buffer_is_left_to_fill_before_time_is_skipped():
    traffic = [{"from": "A", "to": "B", "rate": "10.5Gbps"}]
    given = scenario("A B 1", traffic=traffic, defaults={"bandwidth": "10G", "queue": "20ms"}, duration="1h")
    summary = emulator.run(given, router="shortest-path")
    assert (summary["loss"], summary["delay_ms"]["mean"]) == pytest.approx((0.05 / 1.05, 21), rel=0.03)


def test_only_a_long_run_that_is_sampled_or_dated_skips():
    def skips(rate, duration):
        return load(scenario("A B 1", traffic=[steady("A", "B", rate)], duration=duration)).skips_quiet

    assert [skips(1e7, 10), skips(1e7, 60), skips(100, DAY)] == [False, True, False]


def test_a_router_that_follows_load_is_left_to_learn_before_time_is_skipped():
    traffic = [{"from": "A", "to": "B", "rate": "15Gbps"}]
    given = scenario("A B 1, A C 20, C B 20", traffic=traffic, defaults={"bandwidth": "10G"}, duration=600)
    learner, fixed = (emulator.run(given, router=router) for router in ("q-multipath", "link-state"))
    assert learner["skipped_s"] > 590 < fixed["skipped_s"]
    assert (learner["loss"], fixed["loss"]) == (pytest.approx(0, abs=1e-3), pytest.approx(1 / 3, abs=0.01))


def at_400g(network, *traffic, events=(), duration="1h", router="link-state", **defaults):
    defaults = {"bandwidth": "400G", **defaults}
    return scenario(network, *events, traffic=traffic, defaults=defaults, duration=duration, router=router)


@pytest.mark.parametrize("router", ["link-state", "q-multipath"])
@pytest.mark.parametrize("loss", [1e-8, 1e-6, 1e-4])
def test_a_rare_loss_is_counted_at_its_rate(loss, router):
    given = at_400g("A B 5", {"from": "A", "to": "B", "rate": "250Gbps"}, loss=loss, router=router)
    assert emulator.run(given)["loss"] == pytest.approx(loss, rel=0.01)


@pytest.mark.parametrize(("excess", "buffer_ms"), [(0.001, 60), (0.0001, 6)])
def test_a_buffer_that_takes_a_minute_to_fill_drops_from_then_on(excess, buffer_ms):
    traffic = {"from": "A", "to": "B", "rate": f"{400 * (1 + excess)}Gbps"}
    summary = emulator.run(at_400g("A B 5", traffic, queue=f"{buffer_ms}ms", duration="3min"))
    assert summary["loss"] == pytest.approx(excess / (1 + excess) * 2 / 3, rel=0.1)
    assert summary["delay_ms"]["mean"] == pytest.approx(5 + buffer_ms * 5 / 6, rel=0.05)
    assert summary["skipped_s"] > 170


def test_a_flow_of_one_packet_a_minute_is_neither_missed_nor_multiplied():
    traffic = {"from": "A", "to": "B", "rate": "300Gbps"}, steady("A", "C", 1 / 60)
    cut = {"at": "21630s", "fail": ["B", "C"], "for": "6h"}
    probe = emulator.run(at_400g("A B 5, B C 1", *traffic, events=[cut], duration="24h"))["flows"][1]
    assert (probe["sent"], probe["delivered"]) == (1_440, 1_080)


@pytest.mark.parametrize("seed", range(4))
def test_a_conversation_keeps_to_the_path_that_its_hash_gives_it(seed):
    given = scenario(
        "A B 1, B D 1, A C 1, C D 1", traffic=[steady("A", "D", 0.2)], router="link-state", seed=seed
    )
    given["events"] = [{"at": 0, "degrade": ["B", "D"], "latency": 30}]
    whole, skipping = (emulator.run(given | {"duration": 60, "skip_quiet": skip}) for skip in (False, True))
    assert skipping["skipped_s"] > 30
    assert (skipping["sent"], skipping["delay_ms"]) == (whole["sent"], pytest.approx(whole["delay_ms"]))


def test_a_short_queue_and_the_tail_of_the_delay_are_counted_as_they_are_played():
    given = scenario("A B 1", traffic=[{"from": "A", "to": "B", "rate": 1_100}], router="shortest-path")
    given["topology"]["defaults"] = {"bandwidth": "10M", "queue": 8}
    whole, skipping = (emulator.run(given | {"duration": 60, "skip_quiet": skip}) for skip in (False, True))
    assert skipping["skipped_s"] > 50
    assert skipping["loss"] == pytest.approx(whole["loss"], rel=0.15)
    assert skipping["delay_ms"] == pytest.approx(whole["delay_ms"], rel=0.06)


class Wayward(emulator.Router):
    """Its packets go by every exit in turn, whatever its next hop says."""

    def start(self):
        self.turn = 0

    def next_hop(self, destination):
        return next((port for port in self.exits if port.neighbour == destination), None)

    def forward(self, packet, came_by):
        self.turn += 1
        return self.next_hop(packet.destination) if came_by else self.exits[self.turn % len(self.exits)]


@pytest.mark.parametrize(("network", "delay_ms"), [(TRIANGLE, 3.5), ("A B 2, B C 1, A C 1", 2)])
def test_a_router_is_counted_by_what_it_does_and_not_by_what_it_says(network, delay_ms):
    given = scenario(network, traffic=[steady("A", "B")], duration=600, skip_quiet=True)
    summary = emulator.run(given, router=Wayward)
    assert summary["skipped_s"] > 580
    assert (summary["hops"]["mean"], summary["delay_ms"]["mean"]) == pytest.approx((1.5, delay_ms), rel=0.01)
    # Skipped packets overtake nobody, so a count would be too low.
    assert summary["reordered"] == (0 if delay_ms == 2 else None)


class WaywardFurtherOn(Wayward):
    """Only A spreads its packets, and never back towards their source."""

    def next_hop(self, destination):
        return super().next_hop(destination) or self.exits[0]

    def forward(self, packet, came_by):
        self.turn += 1
        return self.exits[self.turn % 2] if self.node == 0 else self.next_hop(packet.destination)


def test_no_time_is_skipped_until_packets_have_gone_the_whole_way():
    given = scenario(
        f"{TRIANGLE}, S A 3000", traffic=[steady("S", "B", 100, start=30)], duration=600, skip_quiet=True
    )
    summary = emulator.run(given, router=WaywardFurtherOn)
    assert (summary["hops"]["mean"], summary["skipped_s"] > 500) == (pytest.approx(2.5, rel=0.01), True)


class Hesitant(Wayward):
    """Takes 0.4 s to spread its load."""

    def forward(self, packet, came_by):
        return super().forward(packet, came_by or self.now < 400)


def test_a_router_is_given_time_to_relieve_a_full_link():
    given = at_400g(TRIANGLE, {"from": "A", "to": "B", "rate": "600Gbps"}, duration=100) | {"sampling": 2_500}
    summary = emulator.run(given, router=Hesitant)
    assert summary["skipped_s"] > 95
    assert summary["loss"] == pytest.approx(0.4 / 100 / 3, rel=0.1)


class LearnsFromOne(Wayward):
    """Goes by the detour until it has sent a packet. It needs `on_packet` to count as a learner."""

    def on_packet(self, packet, came_by):
        pass

    def next_hop(self, destination):
        return self.exits[1] if self.node == self.turn == 0 else super().next_hop(destination)

    def forward(self, packet, came_by):
        port, self.turn = self.next_hop(packet.destination), 1
        return port


def test_a_learner_sees_a_packet_of_each_pair_before_time_is_skipped():
    given = scenario(
        TRIANGLE, traffic=[{"from": "A", "to": "B", "rate": 0.02}], duration="1h", skip_quiet=True
    )
    summary = emulator.run(given, router=LearnsFromOne)
    assert (summary["hops"]["mean"] < 1.1, summary["skipped_s"] > 3_000) == (True, True)


class Drifting(Wayward):
    """Takes 10 s to move all its traffic to the detour."""

    def forward(self, packet, came_by):
        self.turn += 1
        is_moved = not came_by and self.turn % 20 < self.now / 500
        return self.exits[1] if is_moved else self.next_hop(packet.destination)


def test_splits_that_are_still_moving_are_not_frozen():
    given = scenario(TRIANGLE, traffic=[steady("A", "B", 500)], defaults={"bandwidth": "10M"}, duration=200)
    summary = emulator.run(given | {"skip_quiet": True}, router=Drifting)
    assert (summary["hops"]["mean"], summary["skipped_s"] > 100) == (pytest.approx(1.975, abs=0.01), True)


@pytest.mark.many_packets
def test_a_link_so_lossy_that_its_routes_come_and_go_is_not_frozen_in_one_state():
    # Through a stretch of under 1,500 s, these routers would be left running anyway.
    lossy = {"at": 1, "degrade": ["A", "B"], "loss": 0.3}
    given = scenario("A B 1", lossy, traffic=[steady("A", "B", 5)], router="link-state", duration=2_000)
    whole, skipping = (emulator.run(given | {"skip_quiet": skip}) for skip in (False, True))
    assert drops(skipping) == pytest.approx(drops(whole), rel=0.1)


def test_control_that_was_not_played_is_null_and_meets_no_gate():
    given = scenario(
        "A B 1", traffic=[steady("A", "B")], router="link-state", skip_quiet=True, duration="10h"
    )
    summary = emulator.run(given | {"expect": {"control.messages": "< 1000000"}})
    assert (summary["control"], summary["expect"][0]["ok"]) == ({"messages": None, "bytes": None}, False)


def test_a_record_has_the_rows_that_it_was_asked_for(tmp_path):
    given = at_400g("A B 5", {"from": "A", "to": "B", "rate": "8Gbps"}) | {"record_every": "1min"}
    emulator.run(given, out=tmp_path / "run")
    series = pl.read_parquet(tmp_path / "run/series.parquet")
    minutes = series.filter(pl.col("time_s").is_between(120, 3_540))
    assert minutes["sent"].to_list() == pytest.approx([6e7] * 58, rel=1e-3)


@pytest.mark.parametrize("router", ["link-state", "q-multipath"])
def test_the_rows_of_a_record_do_not_change_the_run(router, tmp_path):
    events = {"at": 25, "fail": ["A", "B"]}, {"at": 45, "scale_traffic": 2}
    traffic = {"from": "A", "to": "B", "rate": "160Gbps"}
    given = at_400g("A B 5, A C 5, C B 5", traffic, events=events, duration=60, router=router, loss=1e-6)
    given |= {"skip_quiet": True}
    plain, recorded = emulator.run(given), emulator.run(given | {"record_every": 10}, out=tmp_path / "run")
    assert plain["skipped_s"] > 50 and {**plain, "cpu_s": 0} == {**recorded, "cpu_s": 0}
    frames = emulator.open_results(tmp_path / "run")
    series, states = frames["series"], frames["link_states"]
    for key in "sent", "delivered", "skipped_s":
        assert series[key].sum() == pytest.approx(plain[key], abs=1e-6)
    rows = series.filter(pl.col("time_s").is_in([10.0, 20.0, 40.0, 50.0]))
    assert rows["delay_ms"].to_list() == pytest.approx([5, 5, 10, 10], rel=0.01)
    assert rows["traffic_scale"].to_list() == [1, 1, 1, 2]
    assert (rows["link_loss"] / rows["sent"]).to_list() == pytest.approx([1e-6, 1e-6, 2e-6, 2e-6], rel=0.05)
    assert states.filter(pl.col("up") == 0)["time_s"].min() == 25


def test_the_rows_of_skipped_time_show_a_queue_that_fills(tmp_path):
    """An excess of a thousandth adds 1 ms a second, which is 50,000 packets."""
    traffic = {"from": "A", "to": "B", "rate": "400.4Gbps", "class": "bulk"}
    given = at_400g("A B 5", traffic, queue="60ms", duration=90) | {"record_every": 10, "classes": ["bulk"]}
    assert emulator.run(given, out=tmp_path / "run")["skipped_s"] > 80
    frames = emulator.open_results(tmp_path / "run")
    series, classes, links = (
        frames[name].filter(pl.col("time_s").is_in([20.0, 30.0, 50.0, 80.0]))
        for name in ("series", "classes", "links")
    )
    for rows in series, classes:
        assert rows["delay_ms"].to_list() == pytest.approx([20, 30, 50, 65], abs=2)
    assert [count > 0 for count in series["queue_full"]] == [False, False, False, True]
    links = links.filter(pl.col("channel") == 0)
    assert links["queue"].to_list() == pytest.approx([1e6, 1.5e6, 2.5e6, 3e6], rel=0.1)
    assert links["utilisation"].to_list() == pytest.approx([1] * 4, abs=0.002)


def test_a_sampled_baseline_is_the_run_itself():
    traffic = {"pattern": "uniform", "rate": "100Gbps"}
    given = at_400g(TRIANGLE, traffic, steady("A", "B", 300), duration=0.1, loss=0.01) | {"sampling": 1_000}
    run, baseline = emulator.run(given), emulator.whatif(given, only="nodes", workers=1)["baseline"]
    assert baseline["digest"] == baseline["whole_run"]["digest"] == run["digest"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"traffic": [{"from": "A", "to": "B", "tcp": "reno", "bytes": "1kB"}]}, "TCP"),
        ({"traffic": [steady("A", "B", arrivals="bursty")]}, "bursty traffic"),
        ({"traffic": [{"trace": "time,from,to,size\n0.1,A,B,100\n"}]}, "a trace"),
        ({"topology": {"schedule": "time,from,to,latency\n0s,A,B,1ms\n"}}, "links that move"),
        ({"max_packets": 5}, "`max_packets`"),
    ],
)
def test_skipping_is_refused_where_rates_cannot_describe_the_run(settings, reason):
    with pytest.raises(InputError, match=f"no time can be skipped in a run with {reason}"):
        emulator.run(scenario("A B 1", traffic=[steady("A", "B")], skip_quiet=True) | settings)


def test_a_long_run_that_never_settles_is_refused(monkeypatch):
    monkeypatch.setattr(quiet_time, "_OBJECTS_TO_GIVE_UP", 20_000)
    endless = at_400g("A B 5", {"from": "A", "to": "B", "rate": "410Gbps"}, queue="unlimited", duration="24h")
    with pytest.raises(InputError, match="do not settle"):
        emulator.run(endless)


@pytest.mark.parametrize("seed", range(3))
def test_a_thin_links_hellos_load_it_as_they_do_when_played(seed, tmp_path):
    given = at_400g("A B 5, B C 1", {"from": "A", "to": "B", "rate": "300Gbps"}) | {"seed": seed}
    given["topology"]["links"][1]["bandwidth"] = "64k"
    emulator.run(given, out=tmp_path / "run")
    # 24 bytes, each 300 ms less a random part of a quarter.
    usual = 24 * 8 / (0.3 * 7 / 8) / 64_000
    assert pl.read_csv(tmp_path / "run/utilisation.csv")["utilisation"][2] == pytest.approx(usual, rel=0.25)


class Wary(Wayward):
    """Uses the direct link, but waits a minute before it trusts one that has come back."""

    def start(self):
        self.distrusted = set()

    def on_signal(self, port):
        if port.up:
            self.after(60_000, self.distrusted.discard, port)
        else:
            self.distrusted.add(port)

    def next_hop(self, destination):
        return min(self.exits, key=lambda port: (port in self.distrusted, port.neighbour != destination))

    def forward(self, packet, came_by):
        return self.next_hop(packet.destination)


def test_a_slow_timer_has_its_turn_before_the_clocks_stand_still():
    cut = {"at": 100, "fail": ["A", "B"], "for": 10}
    given = scenario(TRIANGLE, cut, traffic=[steady("A", "B", 50)], duration=7_000, skip_quiet=True)
    summary = emulator.run(given, router=Wary)
    assert (summary["hops"]["mean"], summary["skipped_s"] > 6_000) == (pytest.approx(1.01, abs=1e-3), True)


class BySize(Wayward):
    def forward(self, packet, came_by):
        return self.exits[1] if packet.size < 200 and not came_by else self.next_hop(packet.destination)


def test_a_small_flow_is_not_counted_on_a_large_ones_path():
    traffic = steady("A", "B", 5_000), steady("A", "B", 50, size=100)
    summary = emulator.run(scenario(TRIANGLE, traffic=traffic, duration=15, skip_quiet=True), router=BySize)
    assert summary["flows"][1]["delay_ms"]["mean"] == 6


class DropsSmall(Wayward):
    def forward(self, packet, came_by):
        return self.next_hop(packet.destination) if packet.size > 200 else None


def test_a_flow_that_is_dropped_is_not_given_anothers_fate():
    traffic = steady("A", "B", 1_000), steady("A", "B", 100, size=100)
    given = scenario("A B 1", traffic=traffic, duration=15, skip_quiet=True)
    assert [flow["delivered"] for flow in emulator.run(given, router=DropsSmall)["flows"]] == [15_000, 0]


def test_a_thin_links_long_queue_does_not_hold_up_a_fast_network():
    given = at_400g("A B 1, B C 1", {"from": "A", "to": "B", "rate": "300Gbps"}, steady("A", "C", 1.5))
    given["topology"]["links"][1] |= {"bandwidth": 9_600, "queue": 1_000}
    small = emulator.run(given | {"router": "shortest-path", "duration": "1d"})["flows"][1]
    assert small["delivered"] == pytest.approx(1.2 * DAY + 1_000, rel=0.005)


def test_a_day_of_too_many_packets_skips_though_it_is_too_slow_to_sample():
    summary = emulator.run(at_400g("A B 1", {"from": "A", "to": "B", "rate": "100Mbps"}, duration="1d"))
    assert (summary["sampling"], summary["sent"]) == (1, pytest.approx(12_500 * DAY, rel=1e-4))


@pytest.mark.many_packets
def test_the_rare_flaps_of_a_lossy_link_are_played_or_warned_of():
    given = scenario(
        TRIANGLE, traffic=[steady("A", "B", 20)], router="link-state", duration="1h", skip_quiet=True
    )
    given["topology"]["links"][0]["loss"] = 0.07
    hour, year = (emulator.run(given | {"duration": duration}) for duration in ("1h", "365d"))
    assert (hour["delay_ms"]["max"], hour["skipped_s"] > 3_000, hour["warnings"]) == (6, True, [])
    assert "skipped time leaves out" in year["warnings"][0]


def test_the_longest_delay_is_that_of_the_unluckiest_of_all_the_packets():
    given = scenario(
        "A B 1", traffic=[{"from": "A", "to": "B", "rate": "8Mbps"}], defaults={"bandwidth": "10M"}
    )
    summary = emulator.run(given | {"duration": "1d", "skip_quiet": True, "router": "shortest-path"})
    # M/D/1 at 80%: waits past t transmit times are 0.86 e^(-0.431 t) of 86 million, so one is past 42.
    assert summary["delay_ms"]["max"] == pytest.approx(1.8 + 0.8 * 42, rel=0.15)


def test_steady_small_packets_wait_behind_steady_large_ones():
    traffic = [steady("A", "B", "4Mbps", size=size) for size in (9_000, 200)]
    given = scenario("A B 1", traffic=traffic, defaults={"bandwidth": "10M"}, router="shortest-path")
    whole, skipping = (
        emulator.run(given | more) for more in ({"duration": 3}, {"duration": "1h", "skip_quiet": True})
    )
    assert skipping["skipped_s"] > 3_500
    assert skipping["delay_ms"]["mean"] == pytest.approx(whole["delay_ms"]["mean"], rel=0.1)


def test_python_warns_once_of_the_methods_limit_and_always_of_a_verdict(caplog, monkeypatch):
    monkeypatch.setitem(notes._has_warned, notes.SHARED_LOSSES, False)
    traffic = ({"from": source, "to": "C", "rate": "300Gbps"} for source in "AB")
    given = at_400g("A B 1, B C 1", *traffic, duration=0.05) | {"sampling": 10_000}
    gated = given | {"expect": {"flows.0.delivered": "> 1"}}
    for one, is_warned in (given, True), (given, False), (gated, True), (gated, True):
        caplog.clear()
        assert "lose alike" in " ".join(emulator.run(one)["warnings"])
        assert (
            any("lose alike" in one.message and one.levelname == "WARNING" for one in caplog.records)
            == is_warned
        )
