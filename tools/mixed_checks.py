"""What must hold of any scenario: its packets add up, its record repeats it, and the commands agree."""

import base64
import gzip
import io
import json
import math
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import polars as pl

import emulator
from emulator.api.listener import Listener
from emulator.cli.terminal import Terminal
from emulator.reports.run import messages
from emulator.routers.catalogue import ROUTERS


class Disagreement(Exception):
    pass


def same(what: str, found: object, truth: object) -> None:
    if found == truth:
        return
    if isinstance(found, dict) and isinstance(truth, dict):
        key = next(key for key in (*truth, *found) if found.get(key, ...) != truth.get(key, ...))
        same(f"{what}: {key}", found.get(key, ...), truth.get(key, ...))
    raise Disagreement(f"{what}: {str(found)[:300]} for {str(truth)[:300]}")


class Unread(Terminal):
    """Words each result as its command would, both for a person and as JSON."""

    on_interrupt = Listener.on_interrupt

    def __init__(self) -> None:
        super().__init__(text_to=io.StringIO())

    def result(self, found: object, text: object) -> None:
        json.dumps(found, allow_nan=False)
        self.show(text)

    def notes(self, said: object) -> None:
        pass

    step = remark = notes

    async def watch(self, live, url: str, browser: bool) -> dict:
        return await live.play()


def figures(summary: dict) -> dict:
    return {
        key: value for key, value in summary.items() if key not in ("cpu_s", "notes", "warnings", "story")
    }


class Played:
    """A scenario and its recorded run, with a method for each check and each command."""

    def __init__(self, scenario: dict, folder: Path, rng: random.Random) -> None:
        self.scenario, self.folder, self.record, self.rng = scenario, folder, folder / "run", rng
        self.summary = emulator.run(scenario, out=self.record, packets=True, listener=Unread())
        self.packets = pl.read_parquet(self.record / "packets.parquet")

    def adds_up(self) -> None:
        run = self.summary
        lost, totals = run["sent"] - run["delivered"], (run["sent"], run["delivered"])
        same("the packets not delivered", sum(run["dropped"].values()) + run["in_flight"], lost)
        same("the pairs' packets", _sums(run["pairs"]), totals)
        same("the classes' packets", _sums(run["classes"].values()) if run["classes"] else totals, totals)
        by_pair = {(one["from"], one["to"]): one["sent"] - one["delivered"] for one in run["pairs"]}
        losses = {(one["from"], one["to"]): one["packets"] for one in run["losses"]}
        same("the pairs' losses", losses, {pair: count for pair, count in by_pair.items() if count})
        parts = [*run["pairs"], *run["flows"], *run["classes"].values()]
        same(
            "more delivered than sent", [one for one in parts if not 0 <= one["delivered"] <= one["sent"]], []
        )
        same("the events' losses beyond all", max(sum(one["lost"] for one in run["events"]) - lost, 0), 0)
        first = self.scenario["traffic"][0]
        if first.get("arrivals") == "constant" and not any(
            "scale_traffic" in e for e in self.scenario["events"]
        ):
            due, sent = first["rate"] * (run["duration_s"] - run["warmup_s"]), run["flows"][0]["sent"]
            if abs(sent - due) > 2 * run["sampling"]:
                same("a constant flow's packets", sent, due)

    def matches_its_packets(self) -> None:
        """The table of packets has those that were played, so with skipped time it may only have fewer."""
        run, counted = self.summary, defaultdict(Counter)
        rows = self.packets.filter(pl.col("sent_s") >= run["warmup_s"] - 1e-10)
        keys = "flow", "source", "destination", "class", "fate"
        for flow, source, target, name, fate, count in rows.group_by(keys).agg(pl.sum("weight")).rows():
            for part in "all", (source, target), name, (flow, source, target):
                counted[part].update({"sent": count, fate: count})
        named = [place for place, entry in enumerate(self.scenario["traffic"]) if "from" in entry]
        stated = {"all": run | run["dropped"], **run["classes"]}
        stated |= {(one["from"], one["to"]): one for one in run["pairs"]}
        stated |= {
            (place, one["from"], one["to"]): one for place, one in zip(named, run["flows"], strict=True)
        }
        for part, told in stated.items():
            for key in {"sent", "delivered", *run["dropped"]} & told.keys():
                played = counted[part][key]
                same(
                    f"the table of packets: {key} of {part}",
                    min(played, told[key]) if run["skipped_s"] else told[key],
                    played,
                )

    def matches_its_frames(self) -> None:
        run, series = self.summary, pl.read_parquet(self.record / "series.parquet").sum().row(0, named=True)
        if not run["warmup_s"]:
            told = {"sent": run["sent"], "delivered": run["delivered"], **run["dropped"]}
            same("the frames' packets", {key: series[key] for key in told}, told)
            classes = pl.read_parquet(self.record / "classes.parquet")
            for name, one in run["classes"].items():
                delivered = classes.filter(pl.col("class") == name)["delivered"].sum()
                same("the frames' classes", delivered, one["delivered"])
        same("the frames' skipped time", round(series["skipped_s"] - run["skipped_s"], 6), 0)

    def keeps_to_the_network(self) -> None:
        topology = self.scenario["topology"]
        stubs = {node["name"] for node in topology.get("nodes", ()) if not node["relays"]}
        links = {link["id"]: link for link in topology.get("links", ())}
        trips = self.packets.select("source", "destination", "fate", "path", "links").unique()
        for source, destination, fate, path, taken in trips.rows():
            same("a path's start", path[0], source)
            same("a path through a stub", stubs & set(path[1:-1]) - {source}, set())
            same("hops beyond max_hops", max(len(taken) - self.scenario.get("max_hops", math.inf), 0), 0)
            if fate == "delivered":
                same("a delivered packet's last node", path[-1], destination)
            for here, there, name in zip(path, path[1:], taken, strict=False):
                if link := links.get(name):
                    order = list if link.get("one_way") else sorted
                    same("a hop's ends", order((here, there)), order((link["from"], link["to"])))

    def repeats(self) -> None:
        """With no recorder this time, and none of its settings."""
        self._is_the_run("the record, run again", emulator.run(self.record))
        if self.scenario.keys() >= {"record_every", "skip_quiet"}:
            unseen = {key: value for key, value in self.scenario.items() if key != "record_every"}
            self._is_the_run("the run without `record_every`", emulator.run(unseen))

    def _is_the_run(self, what: str, summary: dict) -> None:
        same(what, {key: summary.get(key) for key in figures(self.summary)}, figures(self.summary))

    def _call(self, name: str, *arguments: object, **keywords: object):
        return getattr(emulator, name)(*arguments, **keywords, listener=Unread())

    def _sometimes(self, **keywords: object) -> dict:
        """For what is slow."""
        return keywords if self.rng.random() < 0.15 else {}

    def _moment(self) -> float:
        times = [event["at"] for event in self.scenario["events"]]
        return self.rng.choice([*times, round(self.rng.uniform(0, 0.9) * self.scenario["duration"], 4)])

    def report(self) -> None:
        page = self._call("report", self.record)[0].read_text("utf-8")
        shown = json.loads(gzip.decompress(base64.b64decode(re.search(r"H4sI[\w+/=]+", page)[0])))
        same("the report's summary", shown["summary"], json.loads(json.dumps(messages.summary(self.summary))))
        same("the report's stories", len(shown.get("stories", ())), len(self.summary["events"]))

    def story(self) -> None:
        run = self._call("run", self.scenario, story=True)
        self._is_the_run("the run with a story", run)
        story, lost = run["story"], run["sent"] - run["delivered"]
        for told, event in zip(story["events"], run["events"], strict=True):
            same("a story's losses", sum(one["lost"] for one in told["losses"]), event["lost"])
        others = sum(one["lost"] for one in story["other_losses"])
        same("the stories' losses", others + sum(one["lost"] for one in run["events"]), lost)

    def watch(self) -> None:
        live = self._call("watch", self.scenario, speed=math.inf, browser=False, wait=False)
        self._is_the_run("the watched run", live)

    def compare(self) -> None:
        rival = self.rng.choice([name for name in ROUTERS if name != self.summary["router"]])
        routers = [self.summary["router"], rival]
        found = self._call("compare", self.scenario, routers, **self._sometimes(out=self.folder / "study"))
        same("compare's failures", found["failures"], [])
        ours, theirs = found["runs"]
        self._is_the_run("compare's run", ours)
        if not (ours["skipped_s"] or theirs["skipped_s"]):
            same("the traffic that a rival meets", theirs["offered_digest"], ours["offered_digest"])

    def whatif(self) -> None:
        at, out = self.rng.choice([None, self._moment()]), self._sometimes(out=self.folder / "study")
        found = self._call("whatif", self.scenario, only="groups", at=at, **out)
        baseline, (case,) = found["baseline"], found["cases"]
        same("whatif's errors", [baseline["error"], case["error"]], [None, None])
        # No time is skipped across the moment from which it judges.
        if "skip_quiet" not in self.scenario:
            same("whatif's baseline", baseline["digest"], self.summary["digest"])
        for key in "loss", "digest":
            same(f"whatif's whole run's {key}", baseline["whole_run"][key], self.summary[key])
        has_node = any(isinstance(one, dict) for one in self.scenario["topology"]["groups"]["duct"])
        # It leaves out a dead node's own traffic, which a run does not.
        if not has_node:
            events = [*self.scenario["events"], {"at": found["at_s"], "fail": "duct", "permanent": True}]
            by_hand = emulator.run(self.scenario | {"events": events, "expect": {}})
            same("whatif's case", case["digest"], by_hand["digest"])

    def search(self) -> None:
        out = self.folder / "search"
        gate = {"expect": {"loss": f"<= {min((self.summary['loss'] or 0) + 0.02, 1):.6f}"}}
        # A crash of A or C may leave no traffic to judge.
        rules = {"search": 1, "only": "links,groups", "partitions": True}
        if self._call("whatif", self.scenario | gate, out=out, **rules)["found"]:
            again = emulator.run(out / "found.yaml")["expect"]
            same("what a search found misses the gate", not all(one["ok"] for one in again), True)

    def capacity(self) -> None:
        asked = self.rng.choice([{}, {"pairs": True, "only": "nodes"}, {"out": self.folder / "plan"}])
        scenario = self.scenario | {"expect": {}}
        found = self._call("capacity", scenario, lp=bool(self._sometimes(lp=True)), **asked)
        same("capacity's pairs_cut", found["baseline"]["pairs_cut"], self.summary["pairs_cut"])
        same("capacity's classes", list(found["baseline"].get("classes", ())), list(self.summary["classes"]))
        # It will not vouch for a change where it only approximates the run.
        is_exact = self.summary["router"] == "link-state" and not found["warnings"]
        before = {"against": scenario} if is_exact else {"lp": False}
        again = self._call("capacity", self.record, only="groups", set={"expect": {}}, **before)
        same("capacity's regressions from the record", again.get("regressions", []), [])
        for key in "loss", "utilisation", "delay_ms":
            same(f"capacity's {key} from the record", again["baseline"][key], found["baseline"][key])

    def branch(self) -> None:
        change = self.rng.choice([{}, {"do": {"restart": "C"}}, {"do": {"degrade": "duct", "latency": 7}}])
        out, page = self.folder / "branch", self._sometimes(report=self.folder / "both.html")
        found = self._call("branch", self.record, self._moment(), out=out, **change, **page)
        self._is_the_run("a branch's original", found["original"])
        same("a branch's past", found["same_past"] or "skip_quiet" in self.scenario, True)
        again = emulator.run(out) if change else self.summary
        same("the branch", figures(found["branch"]), figures(again))

    def inspect(self) -> None:
        facts, recorded = (self._call("inspect", one, links=True) for one in (self.scenario, self.record))
        same(
            "inspect's size", (facts["nodes"], facts["links"]), (self.summary["nodes"], self.summary["links"])
        )
        same("inspect of the record", _network(recorded), _network(facts))
        same("the record's bound", recorded["capacity_bound_pps"], facts["capacity_bound_pps"])

    def export(self) -> None:
        written = self._call("export", self.scenario, out=self.folder / "copy.yaml")[0]
        self._is_the_run("the exported scenario", emulator.run(written))
        written = self._call(
            "export", self.scenario, out=self.folder / f"n.{self.rng.choice(['csv', 'graphml'])}"
        )
        table = {"node_table": str(written[1])} if len(written) > 1 else {}
        copy = emulator.inspect({"topology": {"source": str(written[0]), **table}})
        same("the exported network", _network(copy), _network(emulator.inspect(self.scenario)))

    def tables(self) -> None:
        self._starts_from(self.record)

    def train(self) -> None:
        self._call("train", self.scenario, episodes=1, out=self.folder / "model.npz")
        self._starts_from(self.folder / "model.npz")

    def _starts_from(self, tables: Path) -> None:
        (folder := self.folder / "second").mkdir()
        scenario = self.scenario | {"tables": str(tables), "frozen": self.rng.random() < 0.5}
        Played(scenario, folder, self.rng).check()

    def check(self) -> None:
        self.adds_up()
        self.matches_its_packets()
        self.matches_its_frames()
        self.keeps_to_the_network()
        self.repeats()


def _sums(parts) -> tuple[int, int]:
    return sum(one["sent"] for one in parts), sum(one["delivered"] for one in parts)


def _network(facts: dict) -> dict:
    """A copy states what the original took from its defaults."""
    links = {
        link["id"]: {key: value for key, value in link.items() if not key.endswith("_from")}
        for link in facts["link_details"]
    }
    return links | {key: facts.get(key) for key in ("nodes", "endpoints", "pairs_reachable", "diameter_ms")}
