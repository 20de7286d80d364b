"""What the page shows at random moments is what the engine held then, in random scenarios."""

import asyncio
import random
from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from emulator.engine.seams import Observer
from emulator.network.packet import DELIVERED, IN_FLIGHT
from emulator.record.folder import read_record
from emulator.record.run import Run
from emulator.reports.document import report_page
from emulator.reports.run.bins import bins_of
from emulator.scenario.loader import load
from tests.helpers import HANDOVER, links
from tools.driving import open_view

KINDS = ("played", "skipped", "timetable", "orbit")
RING = "A B 4, B C 7, C D 3, D E 5, E A 9, B E 6"

# Chooses a time, a pair and some links as a viewer does, and reads the panels.
LOOK = """async (moments) => {
  const { page } = await import("qroute/main.js");
  const { showPanels } = await import("qroute/panels.js");
  const { view, charts } = page;
  charts.ownScales();
  const texts = (selector) => [...document.querySelectorAll(selector)].map((one) => one.textContent);
  return moments.map(([time, source, destination, chosen]) => {
    view.transport.seek(time);
    Object.assign(view, { source, destination, isStale: true });
    const links = chosen.map((index) => {
      view.select({ kind: "link", index });
      view.refresh();
      showPanels(view);
      const rows = [...document.querySelectorAll("#details tr")].map((row) => [...row.children]);
      const cells = rows.map(([label, ...ways]) => [label.textContent, ways.map((way) => way.textContent)]);
      return { ...Object.fromEntries(cells), faults: texts("#details p").at(-1) };
    });
    charts.point();
    const onShow = (bins) => bins.filter(({ end }) => end >= time).slice(0, 1);
    const stretches = [...charts.ownBins].flatMap(([{ title }, bins]) =>
      onShow(bins).map(({ end, seconds }) => [title, [end, seconds]]));
    const reading = (one) => [one.firstChild.textContent, one.lastChild.textContent];
    return {
      links,
      frame: view.moment.frame.end,
      rated: [view.store.frames[view.moment.measured].end, view.moment.period],
      bins: Object.fromEntries(stretches),
      charts: Object.fromEntries([...document.querySelectorAll("#charts h3")].map(reading)),
      route: texts("#route .learned")[0],
      readAt: view.routes.readAt,
      transfers: view.routes.transfers.map((one, at) => [one.seenAt, texts("#route .transfer")[at]]),
      flows: texts("#flows li"),
      ends: charts.bins.map(({ end }) => end),
    };
  });
}"""


def random_scenario(seed):
    rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    duration = 3600 if kind == "skipped" else 5
    topology, pairs = {"links": links(RING)}, [link.split()[:2] for link in RING.split(",")]

    def times(count):
        return sorted(round(rng.uniform(0.05, 0.9) * duration, 3) for _ in range(count))

    if kind == "timetable":
        rows = [f"0s,{a},{b},{rng.randint(2, 9)}ms" for a, b in pairs]
        for a, b in rng.sample(pairs, 3):
            latencies = (f"{rng.randint(2, 40)}ms", "down", "5ms", f"{rng.randint(2, 40)}ms")
            rows += [f"{at}s,{a},{b},{latency}" for at, latency in zip(times(4), latencies, strict=True)]
        topology = {"schedule": "\n".join(["time,from,to,latency", *rows])}
    if kind == "orbit":
        topology = {"constellation": HANDOVER}
    has_classes = rng.random() < 0.5
    topology["defaults"] = {"bandwidth": "2M", "discipline": "priority" if has_classes else "fifo"}
    network = load({"topology": topology}).topology
    ids = [link.id for link in network.links if link.source < 5]
    nodes = ["sat9", "sat2", "C"] if kind == "orbit" else "BDE"
    faults = [
        {"fail": rng.choice(ids), "silent": rng.random() < 0.3, "one_way": rng.random() < 0.3},
        {"crash": rng.choice(nodes)},
        {"degrade": rng.choice(ids), "loss": 0.05, "latency": 20},
        {"degrade": rng.choice(ids), "bandwidth": "1M"},
        {"drain": rng.choice(nodes)},
    ]
    lengths = [0.000001, 0.02, duration / 10, duration / 2]
    events = [
        {"at": at, **fault, "for": rng.choice(lengths)}
        for at, fault in zip(times(3), rng.sample(faults, 3), strict=True)
    ]
    events.append({"at": times(1)[0], "scale_traffic": rng.choice([0.5, 1.5])})
    traffic = [{"from": a, "to": b, "rate": rng.choice([40, 100])} for a, b in ("AB", "CA")]
    if kind != "skipped" and rng.random() < 0.7:
        size = rng.choice([{}, {"bytes": "300kB"}, {"conversations": 2}])
        traffic.append({"from": "A", "to": "C", "tcp": "cubic", "start": times(1)[0], **size})
    for entry in traffic if has_classes else ():
        entry["class"] = rng.choice(["voice", "bulk"])
    return {
        "topology": topology,
        "traffic": traffic,
        "events": [one for one in events if one["at"] + one.get("for", 0) < duration],
        "classes": ["voice", "bulk"] * has_classes,
        "router": rng.choice(["link-state", "oracle", "q-multipath"][: 2 if kind == "skipped" else 3]),
        # Classes cannot queue TCP beside sampled traffic.
        "sampling": 1 if has_classes and len(traffic) > 2 else rng.choice([1, 3]),
        "skip_quiet": kind == "skipped",
        "duration": duration,
        "seed": seed,
    }


class Way(NamedTuple):
    ends: tuple
    state: str
    latency: float
    bandwidth: float
    loss: float
    faults: set


class Seen(NamedTuple):
    ways: list
    next_channels: list
    sent_bytes: np.ndarray
    scale: float


class Diary(Observer):
    """The engine's state at every pause, and every packet's end. Latencies are the schedule's own."""

    def __init__(self, emulation):
        self.emulation, self.seen, self.ends = emulation, {}, []

    def on_pause(self, ended, changed):
        self.ends += [(one.at, one.fate, one.packet.weight, one.packet.size) for one in ended]
        network, faults = self.emulation.network, self.emulation.faults
        if network.now > self.emulation.plan.scenario.duration:
            return
        moving = self.emulation.plan.topology.moving_links
        latencies = dict(zip(moving, self.emulation._motion._follower.trends(network.now)[0], strict=True))
        ways = []
        for one in network.channel_list:
            link = one.index // 2
            state = "works" if one.up else "down, no signal" if one.signal_up else "down"
            state = "no contact" if link in faults.out_of_contact else state
            latency = one.latency if one.is_latency_set else latencies.get(link, one.latency)
            in_force = faults.in_force((link, one.index % 2 == 0))
            ways.append(
                Way((one.source, one.target), state, latency / 1e6, one.bandwidth, one.loss, in_force)
            )
        hops = [node.routes.next_channels(network.endpoints, network.now) for node in network.nodes]
        sent = self.emulation.measures.meter.read().bytes
        self.seen[network.now] = Seen(ways, hops, sent, self.emulation.traffic.factor)

    def on_skip(self, skip):
        rows, middle = skip.outcomes, self.emulation.network.now - skip.length // 2
        self.ends += [(middle, *row) for row in zip(rows.fate, rows.weight, rows.size, strict=True)]

    def at(self, seconds):
        times = list(self.seen)
        return self.seen[times[bisect_right(times, round(seconds * 1e9)) - 1]]


async def played(given, folder):
    with Run(load(given), "random", folder, packets=True) as run:
        run.observers.append(diary := Diary(run.emulation))
        await run.play()
    return diary


def figure(text):
    number, _, unit = text.replace(",", "").removesuffix("/s").removesuffix("%").partition(" ")
    return float(number) * {"k": 1e3, "M": 1e6, "G": 1e9}.get(unit[:1], 1)


def check_link(shown, link, diary, outline, time, seen):
    # A constellation's contacts are as of the frame. All else is true at any time.
    then, in_frame = diary.at(seen["frame"] if outline.in_orbit else time), diary.at(seen["frame"])
    end, period = seen["rated"]
    for way, index in enumerate((2 * link, 2 * link + 1)):
        true = then.ways[index]
        state = shown["State"][way]
        assert ("works" if state in ("up", "degraded", "drained") else state) == true.state
        assert figure(shown["Bandwidth"][way]) == true.bandwidth
        assert figure(shown["Loss"][way]) == pytest.approx(100 * true.loss)
        sent = diary.at(end).sent_bytes[index] - diary.at(end - period).sent_bytes[index]
        assert figure(shown["Traffic"][way]) == pytest.approx(8 * sent / period, rel=0.006)
        if true.state != "no contact":
            assert shown[""][way] == " → ".join(outline.nodes[node].name for node in true.ends)
            assert figure(shown["Latency"][way]) == pytest.approx(in_frame.ways[index].latency, rel=0.016)
    if true.state != "no contact":
        in_force = then.ways[2 * link].faults | true.faults
        assert shown["faults"].count(" at ") == len(in_force)
        assert all(outline.events[event].kind in shown["faults"] for event in in_force)


def check_route(seen, source, destination, diary, outline, packets):
    if seen["route"]:
        then, path = diary.at(seen["frame"] if seen["readAt"] is None else seen["readAt"]), [source]
        while path[-1] not in (destination, *path[:-1]):
            if (channel := then.next_channels[path[-1]][destination]) < 0:
                break
            path.append(then.ways[channel].ends[1])
        assert seen["route"] == " → ".join(outline.nodes[node].name for node in path)
    for sent_at, text in seen["transfers"]:
        sent = packets.filter((pl.col("sent_s") - sent_at).abs() < 1e-9, flow=2)
        assert text.split(" last")[0] in [f"■ {' → '.join(path)}" for path in sent["path"]]


def check_charts(seen, diary):
    at, fate, weight, size = np.array(diary.ends, np.float64).T
    amounts = {
        "Drops": weight * ~np.isin(fate, (DELIVERED, IN_FLIGHT)),
        "Throughput": 8 * weight * size * (fate == DELIVERED),
    }
    for chart, amount in amounts.items():
        end, seconds = seen["bins"][chart]
        assert seconds > 0.0099
        edges = round((end - seconds) * 1e9), round(end * 1e9)
        # What ends at the very edge may be on either side of it.
        surely, possibly = (edges[0] < at) & (at < edges[1]), (edges[0] <= at) & (at <= edges[1])
        least, most = (amount[rows].sum() / seconds for rows in (surely, possibly))
        assert 0.994 * least <= figure(seen["charts"][chart]) <= 1.006 * most, chart


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_the_page_shows_what_the_engine_held(page, seed):
    given, rng, folder = random_scenario(seed), random.Random(seed), Path(f"run-{seed}")
    # Playwright keeps an event loop running in this thread.
    with ThreadPoolExecutor() as pool:
        diary = pool.submit(asyncio.run, played(given, folder)).result()
    record, packets = read_record(folder), pl.read_parquet(folder / "packets.parquet")
    outline = record.outline
    (folder / "report.html").write_text(report_page(record), "utf-8")
    open_view(page, (folder / "report.html").absolute().as_uri())

    times = [rng.uniform(0.1, outline.duration_s) for _ in range(10)]
    times += [event.at_s + rng.choice([0, 0.0005, 0.012, 0.1]) for event in outline.events]
    near = [at for at, link in enumerate(outline.links) if link.source < 5]
    chosen = near if len(near) < 40 else rng.sample(near, 40)
    moments = [(time, *rng.choice([(0, 1), (0, 2), (2, 0), (1, 2)]), chosen) for time in times]
    for (time, source, destination, _), seen in zip(moments, page.evaluate(LOOK, moments), strict=True):
        for link, shown in zip(chosen, seen["links"], strict=True):
            check_link(shown, link, diary, outline, time, seen)
        check_route(seen, source, destination, diary, outline, packets)
        if seen["bins"]:
            check_charts(seen, diary)
        rate = 8000 * given["traffic"][0]["rate"] * diary.at(time).scale
        assert figure(" ".join(seen["flows"][0].split()[-2:])) == pytest.approx(rate)
    assert seen["ends"] == [record.timeline.frames[first - 1].end / 1e9 for first in bins_of(record)[1:]]
