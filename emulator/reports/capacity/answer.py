"""What the page says first: whether the network is safe, what is worst, and what should be done."""

from collections.abc import Iterator, Mapping
from typing import Any

from emulator.errors import listed
from emulator.network.units import bit_rate_text
from emulator.planning.arcs import FULL
from emulator.reports.capacity.decisions import MOST_NAMES, links_changed, of_upgrades
from emulator.reports.capacity.sheet import case_name, moment
from emulator.reports.run.summary_sheet import busiest, percent, plural


def _fullest(case: Mapping[str, Any]) -> Any:
    return case["ceiling_link"] | {"max": case["ceiling"]} if "ceiling" in case else case["utilisation"]


class CapacityAnswer:
    """If the network or its traffic `varies`, it says when."""

    def __init__(self, found: Mapping[str, Any], varies: bool) -> None:
        self._found, self._varies, self._limit = found, varies, found.get("limit", 1)
        self._baseline, self._every = found["baseline"], [found["baseline"], *found["cases"]]
        self._as_it_is = (
            "with only the scenario's own events" if found["has_events"] else "with nothing failed"
        )

    @property
    def safety(self) -> str:
        cases, full = self._found["cases"], f"past {percent(self._limit)}"
        if harm := self._harm(self._baseline):
            return f"Not safe: even {self._as_it_is}, {harm}."
        if harmful := sum(bool(self._harm(case)) for case in cases):
            counts = {
                f"a link {'or node ' * bool(self._baseline['busiest_node'])}{full}": sum(
                    map(self._is_over, cases)
                ),
                "traffic cut off": sum(bool(case["unrouted_bps"]) for case in cases),
                "a demand past its SLA": sum(bool(case["sla_broken"]) for case in cases),
                "an expectation missed": sum(bool(case["missed"]) for case in cases),
            }
            kinds = ", ".join(f"{count:,} with {what}" for what, count in counts.items() if count)
            if harmful == sum(counts.values()) == max(counts.values()):
                kinds = f"each leaves {max(counts, key=counts.__getitem__)}"
            return f"Not safe under {harmful:,} of {plural(len(cases), 'failure')}: {kinds}."
        if doubts := self._found.get("counters", {}).get("doubts"):
            return f"Not known to be safe: no link is {full} by the counters, but {doubts[0]}."
        slas = self._baseline["sla_broken"] is not None and all(case["sla_broken"] == 0 for case in cases)
        kept = f"no link is {full}, and no traffic is cut off{' or past its SLA' * slas}"
        if not cases:
            return f"Safe {self._as_it_is}: {kept}. No failure was tried."
        return f"Safe under {'all ' * (len(cases) > 1)}{plural(len(cases), 'failure')}: {kept}."

    @property
    def worst(self) -> str:
        case = max(self._every, key=lambda one: round(_fullest(one)["max"], 9))
        words = f"With {case_name(case)} down" if case["kind"] else self._as_it_is.capitalize()
        words += f", the load {self._reaches(case)}."
        cut = max(self._every, key=lambda one: one["unrouted_bps"])
        if cut["kind"] and cut["unrouted_bps"]:
            words += f" With {case_name(cut)} down, {bit_rate_text(cut['unrouted_bps'])} is cut off."
        return words

    @property
    def advice(self) -> str:
        return " ".join([*self._for_overloads(), *self._for_the_rest()]) or "Nothing."

    def _for_overloads(self) -> Iterator[str]:
        found, over = self._found, list(filter(self._is_over, self._every))
        if (better := found.get("better_metrics")) and better["changes"]:
            worst = better["after"].get("ceiling", better["after"]["worst"])
            links = plural(links_changed(better), "link")
            yield f"Change the metrics of {links}, for a worst case of {worst:.1%}."
            over *= worst > self._limit * FULL
        if "upgrade" in found:
            first, *rest = of_upgrades(found)
            if circuits := listed([one["link"] for one in found["upgrades"]], MOST_NAMES):
                yield from (f"{first.removesuffix('.')}: {circuits}.", *rest)
            elif over:
                yield from (first, *rest)
        elif over and better and better["changes"]:
            yield "That is still too full; --upgrade tells what to buy as well."
        elif over:
            # What is overloaded every day comes before what a failure would overload.
            full = [one for one in found["links"] if (one["worst"] or 0) > self._limit * FULL]
            full.sort(key=lambda one: (-max(one["utilisation"], self._limit * FULL), -one["worst"]))
            names = [one["link"] for one in full] + [
                _fullest(one)["link"] for one in over if "ceiling" in one
            ]
            nodes = [one["busiest_node"] for one in over if one["busiest_node"]]
            names += [f"node {one['node']}" for one in nodes if one["max"] > self._limit * FULL]
            narrow = [
                one
                for case in sorted(over, key=lambda case: -(case["best_possible"] or 0))
                for one in case["bottleneck"]
            ]
            if narrow:
                places = listed(list(dict.fromkeys(narrow)), MOST_NAMES)
                yield f"Add capacity at {places}, which no routing can relieve."
            if rest := [name for name in dict.fromkeys(names) if name not in narrow]:
                yield f"Relieve {listed(rest, MOST_NAMES)}: try --better-metrics first."
            yield "--upgrade tells what to buy."

    def _for_the_rest(self) -> Iterator[str]:
        if cuts := self._found.get("new_links"):
            parts = [f"to {' or '.join(one['nodes'][:2])}" for one in cuts]
            yield f"Add a link {listed(parts, MOST_NAMES)}."
        elif cutting := [case_name(case) for case in self._found["cases"] if case["unrouted_bps"]]:
            is_cut = self._baseline["unrouted_bps"]
            yield (
                "Add a link for the traffic that has no path."
                if is_cut
                else f"Add a way round {listed(cutting, MOST_NAMES)}."
            )
        if self._baseline["dead_node_bps"]:
            yield "Move the traffic of the node that crashes, or drain it if it only stops relaying."
        late = (one for case in self._every for one in case["past_sla"] if one["delay_ms"])
        if names := list(dict.fromkeys(f"{one['from']} to {one['to']}" for one in late)):
            yield f"Find a quicker path for {listed(names, MOST_NAMES)}."
        if missed := list(dict.fromkeys(words for case in self._every for words in case["missed"])):
            yield f"See the failures that miss {listed(missed, MOST_NAMES)}."

    def _is_over(self, case: Mapping[str, Any]) -> bool:
        return bool(case["overloaded"] or _fullest(case)["max"] > self._limit * FULL)

    def _reaches(self, case: Mapping[str, Any]) -> str:
        if "ceiling" in case:
            return f"could reach {busiest(_fullest(case))}"
        return f"reaches {busiest(case['utilisation'])}" + f" at {moment(case)}" * self._varies

    def _harm(self, case: Mapping[str, Any]) -> str:
        if _fullest(case)["max"] > self._limit * FULL:
            return f"the load {self._reaches(case)}"
        if self._is_over(case):
            return f"node {case['busiest_node']['node']} is overloaded"
        if case["unrouted_bps"]:
            return f"{bit_rate_text(case['unrouted_bps'])} is cut off"
        if case["dead_node_bps"] and not case["kind"]:
            return f"{bit_rate_text(case['dead_node_bps'])} is lost with a node that has crashed"
        if case["sla_broken"]:
            return f"an SLA is broken for {plural(case['sla_broken'], 'demand')}"
        return f"it misses {case['missed'][0]}" if case["missed"] else ""
