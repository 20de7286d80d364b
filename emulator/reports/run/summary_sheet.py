"""Summaries for a person to read: one column per run, so that one run and a comparison look alike."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from rich.table import Table
from rich.text import Text

from emulator.engine.measures.summary import has_measured_nothing
from emulator.engine.measures.summary_types import (
    BusiestLink,
    DemandLoss,
    Distribution,
    PairOutcome,
    PairSeen,
    RouteSeen,
    Summary,
)
from emulator.errors import listed
from emulator.network.units import DAY, SECOND, bytes_text
from emulator.reports.handed import handed_text, is_worth_stating
from emulator.reports.summary_figures import Figures, OptionalPart
from emulator.reports.text import Blocks
from emulator.reports.transfers import TRANSFERS
from emulator.scenario.expect import ExpectationResult
from emulator.scenario.faults.changes import action as action
from emulator.studies.figures import has_acks, without_acks

PARTS = [TRANSFERS]
MISSED = "MISSED"
_MOST_LOSSES = 3
_MOST_ROWS = 20
_NOT_COUNTED = "not known, as not every packet was played"
_NOT_REPEATABLE = "not repeatable: real programs took part"


class Line(NamedTuple):
    """A heading if it has no cells."""

    label: str
    cells: list[str]


def caption(run: Summary) -> str:
    start = f" from {run['starts_at']}" if "starts_at" in run else ""
    start = start.replace("T", " ").replace("+00:00", " UTC")
    warmup = f" (figures leave out the first {run['warmup_s']:g} s)" if run["warmup_s"] else ""
    warmup = ", all of it warm-up" if has_measured_nothing(run) else warmup
    size = f"{run['nodes']:,} nodes, {run['links']:,} links, seed {run['seed']}"
    lines = [f"{size}, {run['duration_s']:,.10g} s{start}{warmup}"]
    if (sampling := run.get("sampling", 1)) > 1:
        lines.append(f"Sampling up to 1 in {sampling:,}; counts are of real packets")
    if skipped := run.get("skipped_s"):
        lines.append(f"{run['duration_s'] - skipped:,.1f} s were played, and the rest was counted by rates")
    return "\n".join(lines)


def only_day(run: Mapping[str, Any]) -> str:
    """The date that goes without saying. A run of several days has none."""
    day: str = run.get("starts_at", "").partition("T")[0]
    is_one = (
        day
        and run["duration_s"] * SECOND <= DAY
        and all(one["time"].startswith(day) for one in run["events"])
    )
    return day if is_one else ""


def when(moment: Mapping[str, Any], plain_day: str = "") -> str:
    """Its calendar time if it has one, with the date unless that is the `plain_day`."""
    if "time" not in moment:
        return f"{round(moment['at_s'] or 0, 6):.13g} s"
    return _short_time(moment["time"], plain_day)


def _short_time(date_and_time: str, plain_day: str) -> str:
    day, time = date_and_time.split("T")
    time = re.split("[-+]", time)[0]
    return time if day == plain_day else f"{day} {time}"


def busiest(link: BusiestLink) -> str:
    return "-" if link["max"] is None else f"{link['max']:.1%} on {direction(link)}"


def direction(link: Mapping[str, Any]) -> str:
    """With the link's id, unless that only names its ends."""
    ends = f"{link['from']} > {link['to']}"
    is_plain = link["link"] in (f"{link['from']}-{link['to']}", f"{link['to']}-{link['from']}")
    return ends if is_plain else f"{link['link']} ({ends})"


def parts_of(holders: Sequence[Figures]) -> list[OptionalPart]:
    """Those that all of these have."""
    return [part for part in PARTS if all(part.key in one for one in holders)]


def summary_sheet(runs: list[Summary]) -> list[Line]:
    sheet = _Sheet(runs)
    sheet.row("", lambda run: run["router"])
    if is_worth_stating(runs):
        sheet.row("Handed", lambda run: handed_text([run]))
    whole = _totals, _classes, _parts, _events, _flows, _followed, _losses, _pairs, _expectations
    for section in (_nothing, _events, _followed) if all(map(has_measured_nothing, runs)) else whole:
        section(sheet)
    return sheet.lines


def summary_text(title: object, runs: list[Summary]) -> Blocks:
    yield from (Text(str(title), "bold"), Text(caption(runs[0])), "", sheet_table(summary_sheet(runs)))


def sheet_table(sheet: list[Line]) -> Table:
    (_, routers), *lines = sheet
    table = Table(box=None, pad_edge=False)
    table.add_column(no_wrap=True, max_width=40)
    for router in routers:
        table.add_column(router, overflow="fold")
    for label, cells in lines:
        if not cells:
            table.add_row()
        styled = (Text(cell, "bold red" if cell.startswith(MISSED) else "") for cell in cells)
        table.add_row(Text(label, "" if cells else "bold"), *styled)
    return table


class _Sheet:
    def __init__(self, runs: list[Summary]) -> None:
        self.runs = runs
        self.lines: list[Line] = []

    def heading(self, text: str) -> None:
        self.add(text, [])

    def row(self, label: str, cell: Callable[[Summary], str]) -> None:
        self.add(label, map(cell, self.runs))

    def add(self, label: str, cells: Iterable[str]) -> None:
        self.lines.append(Line(label, list(cells)))

    def first_few(self, heading: str, entries: list[Any], rest: str = "more") -> Iterator[Any]:
        """Under their heading, if there are any, and followed by a count of the rest."""
        if heading and entries:
            self.heading(heading)
        yield from entries[:_MOST_ROWS]
        if len(entries) > _MOST_ROWS:
            self.row(f"  {len(entries) - _MOST_ROWS:,} {rest} in the JSON", lambda run: "")

    def across_runs(self, key: Literal["events", "flows", "expect"]) -> list[tuple[Any, ...]]:
        return list(zip(*(run[key] for run in self.runs), strict=True))


def _totals(sheet: _Sheet) -> None:
    sheet.row("Sent", lambda run: f"{run['sent']:,}")
    sheet.row("Delivered", lambda run: f"{run['delivered']:,}")
    sheet.row("Dropped", lambda run: _of_sent(sum(run["dropped"].values()), run))
    for reason in sheet.runs[0]["dropped"]:
        if any(counts := [run["dropped"][reason] for run in sheet.runs]):
            sheet.add(f"  {reason}", (f"{count:,}" for count in counts))
    if any(run["in_flight"] for run in sheet.runs):
        sheet.row("Still in flight", lambda run: _of_sent(run["in_flight"], run))
        sheet.row("Loss", lambda run: percent(run["loss"]))
    if any(run.get("lost_bytes") for run in sheet.runs):
        sheet.row("Lost", lambda run: bytes_text(run.get("lost_bytes", 0)))
    if sheet.runs[0].get("utilisation", {}).get("max") is not None:
        sheet.row("Utilisation", lambda run: busiest(run["utilisation"]))
        peaks = ((run["peak_utilisation"]["max"], run["utilisation"]["max"]) for run in sheet.runs)
        if any((peak or 0) > (mean or 0) + 0.005 for peak, mean in peaks):
            sheet.row("  at its peak", _peak)
    if sheet.runs[0].get("sla_broken") is not None:
        sheet.row("SLAs broken", lambda run: f"{run['sla_broken']:,}")
    sheet.row("Delay, ms", lambda run: _spread(run["delay_ms"], "p99"))
    if has_acks(sheet.runs):
        sheet.row("  without ACKs", lambda run: _spread(without_acks(run)["delay_ms"], "p99"))
    sheet.row("Cost, ms", lambda run: _spread(run["cost_ms"], "p99"))
    sheet.row("Hops", lambda run: _spread(run["hops"], "max"))
    sheet.row("Stretch", lambda run: "-" if run["stretch"] is None else f"{run['stretch']:.3f}")
    sheet.row("Reordered", lambda run: _NOT_COUNTED if run["reordered"] is None else f"{run['reordered']:,}")
    sheet.row("Optimal routes", lambda run: percent(run["routes_optimal"]))
    sheet.row("Control messages", _control)
    if "real" in sheet.runs[0]:
        real = ("{delivered:,} of {sent:,} delivered".format(**run["real"]) for run in sheet.runs)
        sheet.add("Programs' packets", real)
    if any("daemons" in run for run in sheet.runs):
        sheet.row("Daemons", _daemons)
    sheet.row("Digest", _digest)


def _daemons(run: Summary) -> str:
    if "daemons" not in run:
        return "-"
    daemons = run["daemons"]
    late = max(daemons["greatest_lag_ms"], daemons["longest_wait_ms"])
    return f"{daemons['software']}, at most {late:,.0f} ms behind"


def _nothing(sheet: _Sheet) -> None:
    sheet.row("Measured", lambda run: "nothing, as the run ended in its warm-up")
    sheet.row("Digest", _digest)


def _digest(run: Summary) -> str:
    return run["digest"] if run["repeatable"] else _NOT_REPEATABLE


def _control(run: Summary) -> str:
    messages, size = run["control"]["messages"], run["control"]["bytes"]
    return _NOT_COUNTED if size is None else f"{messages:,} ({size / 1e3:,.0f} kB)"


def _peak(run: Summary) -> str:
    peak = run["peak_utilisation"]
    return f"{busiest(peak)}, from {when(peak, only_day(run))}"


def _classes(sheet: _Sheet) -> None:
    cells: dict[str, Callable[[Figures], str]] = {
        "loss": lambda one: f"{percent(one['loss'])} of {one['sent']:,}",
        "delay, ms": lambda one: _spread(one["delay_ms"], "p99"),
    }
    for name in sheet.first_few("", list(sheet.runs[0].get("classes", ()))):
        outcomes = [run["classes"][name] for run in sheet.runs]
        sheet.heading(f"Class {name}")
        for label, cell in cells.items():
            if has_acks(outcomes):
                sheet.add(f"  data {label}", (cell(without_acks(one)) for one in outcomes))
            sheet.add("    with ACKs" if has_acks(outcomes) else f"  {label}", map(cell, outcomes))


def _parts(sheet: _Sheet) -> None:
    for part in parts_of(sheet.runs):
        sheet.heading(part.heading)
        _part_rows(sheet, part, sheet.runs)


def _part_rows(sheet: _Sheet, part: OptionalPart, holders: Sequence[Figures]) -> None:
    for label, cells in part.rows([one[part.key] for one in holders]).items():
        sheet.add(f"  {label}", cells)


def _events(sheet: _Sheet) -> None:
    for events in sheet.first_few("Events, with packets lost", sheet.across_runs("events")):
        time = when(events[0], only_day(sheet.runs[0]))
        sheet.add(f"  {time} {action_of(events[0])}", map(outcome, events))
    if sheet.runs[0]["events"] and any(run["no_event"]["lost"] for run in sheet.runs if "no_event" in run):
        sheet.row("  no event", lambda run: _lost_text(run["no_event"]) if "no_event" in run else "-")


def _flows(sheet: _Sheet) -> None:
    events, day = sheet.runs[0]["events"], only_day(sheet.runs[0])
    for flows in sheet.first_few("", sheet.across_runs("flows")):
        its_class = f", {flows[0]['class']}" if "class" in flows[0] else ""
        sheet.heading(f"Flow {flows[0]['from']} to {flows[0]['to']}{its_class}")
        sheet.add("  delivered", (f"{flow['delivered']:,} of {flow['sent']:,}" for flow in flows))
        if "delay_ms" in flows[0]:
            sheet.add("  delay, ms", (_spread(flow["delay_ms"], "p99") for flow in flows))
        for part in parts_of(flows) if len(sheet.runs[0]["flows"]) > 1 else ():
            _part_rows(sheet, part, flows)
        histories = [{step["seen_at_s"]: step for step in flow["history"]} for flow in flows]
        sightings = {at: step["after_event"] for steps in histories for at, step in steps.items()}
        labels = {None: "route before" if events else "route"}
        for at, index in sorted(sightings.items())[:_MOST_ROWS]:
            label = labels.get(index) or f"after {when(events[index], day)} {events[index]['kind']}"
            labels[index] = "later"
            routes = (_route(steps[at]) if at in steps else "unchanged" for steps in histories)
            sheet.add(f"  {label}", routes)
        if events and len(sightings) == 1:
            sheet.add("  after", ("unchanged" for _ in flows))


def _followed(sheet: _Sheet) -> None:
    """Only a run by itself follows a pair."""
    if pair := sheet.runs[0].get("followed"):
        for seen in sheet.first_few(f"Following {pair['from']} to {pair['to']}", pair["history"]):
            estimate = "" if seen["estimate"] is None else f", estimate {seen['estimate']:,.4g}"
            sheet.add(f"  {seen['at_s']:.13g} s", [route_seen(seen) + estimate])


def _losses(sheet: _Sheet) -> None:
    # Runs side by side may each list other pairs.
    if len(sheet.runs) == 1 and (losses := sheet.runs[0].get("losses")):
        sheet.heading("Lost most")
        for lost in losses[:_MOST_LOSSES]:
            sheet.add(f"  {lost['from']} to {lost['to']}", [_loss_text(lost, only_day(sheet.runs[0]))])


def _loss_text(lost: DemandLoss, day: str) -> str:
    """With the time in which it would have sent as much."""
    time, span = lost["outage_s"], f"from {lost['first_s']:,.3f} to {lost['last_s']:,.3f} s"
    if "first_time" in lost:
        first, last = (_short_time(one, day) for one in (lost["first_time"], lost["last_time"]))
        span = f"from {first} to {last}"
    if time is None:
        return f"{bytes_text(lost['bytes'])} {span}"
    worth = f"{time:,.1f} s" if time >= 10 else f"{1e3 * time:,.1f} ms"
    return f"{bytes_text(lost['bytes'])} ({worth} of its traffic) {span}"


def _pairs(sheet: _Sheet) -> None:
    by_run = [{(pair["from"], pair["to"]): pair for pair in run.get("pairs", [])} for run in sheet.runs]

    def table(
        heading: str, rest: str, size: Callable[[PairOutcome], float], cell: Callable[[PairOutcome], str]
    ) -> None:
        worst = {ends: max(size(pairs[ends]) for pairs in by_run if ends in pairs) for ends in by_run[0]}
        ranked = sorted(filter(worst.__getitem__, worst), key=worst.__getitem__, reverse=True)
        for ends in sheet.first_few(heading, ranked, rest):
            sheet.add(f"  {' to '.join(ends)}", (cell(run[ends]) if ends in run else "-" for run in by_run))

    def loss(pair: PairOutcome) -> float:
        return 1 - pair["delivered"] / pair["sent"] if pair["sent"] else 0

    table("Loss by pair", "more", loss, lambda pair: percent(loss(pair)))
    table(
        "Delay by pair, ms",
        "faster",
        lambda pair: pair["delay_ms"]["mean"] or math.inf,
        lambda pair: _spread(pair["delay_ms"], "p99"),
    )


def _expectations(sheet: _Sheet) -> None:
    for checks in sheet.first_few("Expect", sheet.across_runs("expect")):
        sheet.add(f"  {checks[0]['figure']} {checks[0]['condition']}", map(_verdict, checks))


def action_of(event: Mapping[str, Any]) -> str:
    what = action(event["kind"], event["target"], event.get("silent", False), event.get("one_way", False))
    return f"{what} ({event['label']})" if event.get("label") else what


def _lost_text(holder: Mapping[str, Any]) -> str:
    lost, early, queued = holder["lost"], holder.get("lost_in_warmup", 0), holder.get("lost_to_overload")
    total = f"lost {'about ' * holder.get('lost_is_estimate', False)}{lost + early:,}"
    parts = {"to overload": queued, "in the warm-up": early}
    if whole := [what for what, count in parts.items() if count and count == lost + early]:
        return f"{total} {whole[0]}"
    listing = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    return total + f" ({listing})" * bool(listing)


def outcome(event: Mapping[str, Any], is_over: bool = True) -> str:
    """Of an event in a summary, or in a run that goes on."""
    seconds, cut, remarks = event["recovery_s"], event.get("pairs_cut"), [_lost_text(event)]
    if cut:
        pairs = plural(cut, "pair")
        nodes = event.get("cut_off", [])
        verb = "is" if len(nodes) == 1 else "are"
        remarks.append(f"{listed(nodes)} {verb} cut off ({pairs})" if nodes else f"{pairs} cut off")
    if seconds is None:
        remarks.append("not recovered by the end" if is_over else "routes are still converging")
    elif seconds:
        time = _time_text(seconds)
        remarks.append(f"the rest recovered in {time}" if cut else f"recovery {time}")
    elif not cut:
        remarks.append("no other node's route broke" if event["kind"] == "crash" else "none broke")
    # It is judged only once the next change has come, and a stored summary may not have it.
    # While an event that lost nothing waits for the loss to fall, that loss is another's.
    seconds = event.get("loss_recovery_s", 0) if event["lost"] or event.get("lost_in_warmup") else 0
    if seconds or (seconds is None and is_over):
        remarks.append(f"loss up for {_time_text(seconds)}" if seconds else "loss still up")
        remarks[-1] += " and again later" * event.get("overloads_later", False)
    return ", ".join(remarks)


def _time_text(seconds: float) -> str:
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def _route(step: RouteSeen) -> str:
    if step["route"] is None:
        return "none"
    return _nodes_text(step["route"]) + ("" if step["works"] else " (broken)")


def route_seen(seen: PairSeen) -> str:
    if len(seen["route"]) == 1:
        return "no route"
    return _nodes_text(seen["route"]) + ("" if seen["state"] == "works" else f" ({seen['state']})")


def _nodes_text(nodes: list[str]) -> str:
    return (" > " if any(" " in name for name in nodes) else " ").join(nodes)


def _verdict(check: ExpectationResult) -> str:
    actual = check["actual"]
    shown = "none" if actual is None else f"{actual:,}" if isinstance(actual, int) else f"{actual:.4g}"
    reason = f", but {check['because']}" if "because" in check else ""
    return f"{'met' if check['ok'] else MISSED} ({shown}{reason})"


def _spread(figures: Distribution, upper: Literal["p99", "max"]) -> str:
    """A mean and a p99 are rounded alike, or the greater could read as the less. A `max` is a count."""
    if figures["mean"] is None:
        return "-"
    digits = ",.4g" if upper == "p99" and 0 < figures["mean"] < 1 else ",.2f"
    return f"mean {figures['mean']:{digits}}, {upper} {figures[upper]:{',.0f' if upper == 'max' else digits}}"


def _of_sent(packets: int, run: Summary) -> str:
    return f"{packets:,} ({percent(packets / run['sent'])})" if run["sent"] else "0"


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # A share is shown as 0% or 100% only if it is exactly that.
    if 0 < share < 0.0001 or 0.9999 < share < 1:
        return "<0.01%" if share < 0.5 else ">99.99%"
    return f"{share:.2%}".replace(".00%", "%")
