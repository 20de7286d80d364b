"""An event's story in words, for the terminal and the page alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from heapq import nlargest
from typing import Any

from rich.text import Text

from emulator.engine.measures.summary_types import Summary
from emulator.errors import listed
from emulator.network.units import MS, SECOND
from emulator.record.story.spells import BLACK_HOLE, LOOP, NO_PATH, STOPGAP
from emulator.record.story.telling import Entry, Story
from emulator.record.story.watch import IN_TRANSIT
from emulator.reports.run.summary_sheet import action_of, plural, when
from emulator.reports.text import Blocks, table

_MOST_NAMES = 5
# Where all of a run's stories are shown.
_MOST_LINES, _MOST_STORIES = 20, 10
_MOST_PLACES = 3
_CAUSES = {
    LOOP: "caught in a loop",
    BLACK_HOLE: "sent into a black hole",
    NO_PATH: "had no path",
    IN_TRANSIT: "on a link or node as it went down",
    "max_hops": "ran out of hops",
    "queue_full": "met a full queue",
    "aqm": "dropped by a queue's AQM",
    "link_down": "sent on a dead link",
    "node_down": "met a crashed node",
    "link_loss": "lost on a lossy link",
    "no_route": "found no route",
    "in_flight": "still under way at the end",
}
# By its way: in a step, and in a headline.
_STOPGAPS = {
    "held": ("{node} holds packets for {destinations}", "held packets"),
    "other exit": ("{node} sends packets for {destinations} to {by} as a stopgap", "used another exit"),
    "repair path": ("{node} sends packets for {destinations} on a repair path by {by}", "used a repair path"),
}
_HOW = {
    "signal": "from the signal of link {link}",
    "metric": "from the new metric of link {link}",
    "map": "from the live map",
    "message": "from a message of {from}",
    "arrival": "when a message from {from} arrives on link {link}",
    "timer": "when a timer runs out",
    "packet": "from a data packet",
    "other": "by itself",
}


def span_text(seconds: float) -> str:
    return f"{seconds:,.5g} s" if abs(seconds) >= 1 else f"{seconds * SECOND / MS:.5g} ms"


def _names(names: list[str]) -> str:
    return listed(names, _MOST_NAMES)


def _lost_text(holder: Mapping[str, Any]) -> str:
    early = holder["lost_in_warmup"]
    return f"{holder['lost'] + early:,}" + f" ({early:,} in the warm-up)" * bool(early)


def sentence(entry: Entry, story: Story) -> str:
    match entry["kind"]:
        case "change":
            what = action_of(entry["action"]) + " ends" * entry["ends"]
            return what if entry["event"] == story["event"] else f"another event: {what}"
        case "notice":
            verb = "hears of it" if entry["how"] == "message" else "notices"
            how = f"from {entry['from']}" if entry["how"] == "message" else _HOW[entry["how"]].format(**entry)
            return f"{entry['node']} {verb} {how}"
        case "route":
            return _route_text(entry) + _costs_text(entry) + _wait_text(entry) + _doubt_text(entry)
        case "cost":
            rise = f"from {entry['before']:,.6g} to {entry['after']:,.6g}"
            return f"{entry['node']}'s cost to {entry['destination']} rises {rise}{_doubt_text(entry)}"
        case "message":
            takes = span_text(entry["until_s"] - entry["at_s"])
            return f"{entry['from']} sends {entry['to']} a message ({entry['type']}), which takes {takes}"
    return _spell_text(entry)


def _is_untraced(entry: Entry) -> bool:
    return not entry.get("is_traced", True)


def _doubt_text(entry: Entry) -> str:
    if entry.get("other_events"):
        return " (with news of another event too)"
    return " (not traced to the event)" * _is_untraced(entry)


def _wait_text(entry: Entry) -> str:
    wait = entry.get("waited_s")
    return f", after waiting {span_text(wait)} for its own timer" if wait else ""


def _escapes(spell: Entry) -> str:
    """What packets were seen to do in place of following the preferred routes."""
    ways = {"some_held": "were held", "some_diverted": "went another way"}
    return " or ".join(text for key, text in ways.items() if spell.get(key))


def _is_harmless(spell: Entry) -> bool:
    return bool(_escapes(spell)) and not (_is_costly(spell) or spell["lost_to_others"])


def _costs_text(entry: Entry) -> str:
    if not (costs := entry.get("costs")):
        return ""
    if len(costs) > _MOST_NAMES:
        return f", at costs of up to {max(costs):,.6g}"
    return f", at {'costs' if costs[1:] else 'a cost'} of {_names([f'{cost:,.6g}' for cost in costs])}"


def _neighbours(hops: list[str]) -> str:
    return _names([name + f" ({links} links)" * (links > 1) for name, links in Counter(hops).items()] or [""])


def _route_text(entry: Entry) -> str:
    node, before, after = entry["node"], _neighbours(entry["before"]), _neighbours(entry["after"])
    packets = f"packets for {_names(entry['destinations'])}"
    if not after:
        return f"{node} no longer has a route to {_names(entry['destinations'])}"
    if before == after:
        return f"{node} now sends {packets} on link {_names(entry['links'])}"
    if any(len(set(hops)) < len(hops) for hops in (entry["before"], entry["after"])):
        links = entry["links"]
        after = f"{_names([*dict.fromkeys(entry['after'])])} on link{'s' * (len(links) > 1)} {_names(links)}"
    return f"{node} now sends {packets} to {after}" + f", instead of {before}" * bool(before)


def _spell_text(entry: Entry) -> str:
    nodes, destinations = _names(entry["nodes"]), _names(entry["destinations"])
    if entry["kind"] == STOPGAP:
        text = _STOPGAPS[entry["way"]][0].format(node=nodes, destinations=destinations, by=entry["by"])
    elif _is_harmless(entry) and entry["kind"] == LOOP:
        text = f"the preferred routes to {destinations} lead round {nodes}"
    elif _is_harmless(entry):
        text = f"{nodes} has no working preferred route to {destinations}"
    elif entry["kind"] == LOOP:
        text = f"loop: packets for {destinations} circle between {nodes}"
        text += ", from where there is no path" * (not entry["has_path"])
    elif entry["kind"] == NO_PATH:
        text = f"no path is left from {nodes} to {destinations}"
    elif entry.get("awaits_route"):
        text = f"{nodes} has no route yet to {destinations}"
    elif entry["dead_link"]:
        text = f"black hole: {nodes} still sends packets for {destinations} on dead link {entry['dead_link']}"
    else:
        text = f"black hole: {nodes} has no working route to {destinations}"
    at_least = "at least " * (entry["began_earlier"] or entry["went_on"])
    text += (
        ", and that has not ended"
        if entry["until_s"] is None
        else f", for {at_least}{span_text(entry['duration_s'])}"
    )
    if escapes := _escapes(entry):
        text += f"; some packets {escapes}"
    text += f"; {_lost_text(entry)} lost" * _is_costly(entry)
    if others := entry["lost_to_others"]:
        text += f"; {others:,} lost that count under another event or none"
    return text


def title(story: Story) -> str:
    """With the date, as nothing above it gives the run's first day."""
    return f"{action_of(story)} at {when(story)}"


def headline(story: Story) -> list[str]:
    """Who noticed and changed routes is of the event's first change, and the rest of all its changes."""
    lost = sum(one["lost"] + one["lost_in_warmup"] for one in story["losses"])
    ending = (
        f"{plural(lost, 'packet was', 'packets were')} lost." if lost else "No loss counts under this event."
    )
    if not (counts := story["counts"]):
        return [ending]
    timeline, start = story["timeline"], story["at_s"]
    turns = sum(one["kind"] == "change" and one["event"] == story["event"] for one in timeline)
    notices, routes = (
        [one for one in timeline if one["kind"] == kind and not one.get("turn")]
        for kind in ("notice", "route")
    )
    listed_kinds = Counter(one["kind"] for one in timeline)
    is_whole = {
        kind: story["is_followed_throughout"] and counts[kind] == listed_kinds[kind] for kind in counts
    }
    parts = ["No router was seen to notice."]
    if notices:
        first = [one["node"] for one in notices if one["at_s"] == notices[0]["at_s"]]
        wait = notices[0]["at_s"] - start
        parts = [f"{listed(first)} noticed {f'after {span_text(wait)}' if wait else 'at once'}."]
    parts[0] = "The first time: " * (turns > 1) + parts[0]
    if routes and is_whole["route"]:
        parts += _route_changes(routes, start)
    elif not counts["route"] and is_whole["route"]:
        parts.append("No route changed.")
    # One with no turn began with something else, and is listed only for what it lost.
    own = [one for one in timeline if one.get("turn") is not None]
    parts += _spells_at_nodes(own, is_whole)
    own_loops = [one for one in own if one["kind"] == LOOP]
    avoided, unlisted = sum(map(_is_harmless, own_loops)), counts[LOOP] - listed_kinds[LOOP]
    if loops := len(own_loops) + unlisted - avoided:
        parts.append(f"{plural(loops, 'loop')} formed.")
    if avoided:
        parts.append(f"The preferred routes made {plural(avoided, 'loop')} that packets could leave.")
    return [*parts, ending]


def _spells_at_nodes(entries: list[Entry], is_whole: dict[str, bool]) -> Iterator[str]:
    """From every step of these kinds. The words are for one node, and then for several."""
    alike: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for one in entries:
        if one["kind"] == STOPGAP:
            alike[words := _STOPGAPS[one["way"]][1], words].append(one)
        elif one["kind"] != BLACK_HOLE:
            continue
        elif _is_harmless(one):
            alike[words := "had no working preferred route", words].append(one)
        elif one.get("awaits_route"):
            alike[words := "waited for routes", words].append(one)
        else:
            alike["was a black hole", "were black holes"].append(one)
    for (of_one, of_many), spells in alike.items():
        names = list(dict.fromkeys(one["nodes"][0] for one in spells))
        are_over = is_whole[spells[0]["kind"]] and all(one["until_s"] for one in spells)
        lasting = f" for up to {span_text(max(one['duration_s'] for one in spells))}" if are_over else ""
        yield f"{listed(names)} {of_many if names[1:] else of_one}{lasting}."


def _route_changes(routes: list[Entry], start: float) -> Iterator[str]:
    if traced := [one for one in routes if not _is_untraced(one)]:
        nodes = plural(len({one["node"] for one in traced}), "router")
        yield f"{nodes} changed routes within {span_text(traced[-1]['at_s'] - start)}."
    if others := list(filter(_is_untraced, routes)):
        changes = plural(len(others), "other route change" if traced else "route change")
        yield f"{changes} within {span_text(others[-1]['at_s'] - start)} may or may not be due to it."


def loss_rows(losses: list[dict[str, Any]], story: Story | None = None) -> list[list[str]]:
    causes = _CAUSES
    costly = [
        one for one in (story["timeline"] if story else ()) if one["kind"] == BLACK_HOLE and _is_costly(one)
    ]
    if costly and all(one.get("awaits_route") for one in costly):
        causes = _CAUSES | {BLACK_HOLE: "reached a router that had no route yet"}
    return [[causes.get(one["cause"], one["cause"]) + _places_text(one), _lost_text(one)] for one in losses]


def _is_costly(spell: Entry) -> bool:
    return bool(spell["lost"] or spell["lost_in_warmup"])


def _places_text(loss: Mapping[str, Any]) -> str:
    places = [
        f"{one['link']} from {one['node']}" if one["link"] else f"node {one['node']}"
        for one in loss.get("places", ())
    ]
    return f": {listed(places, _MOST_PLACES)}" if places else ""


def messages_text(story: Story) -> str:
    told, routine = (story["counts"] or {}).get("message", 0), story["routine_messages"]
    if told and not any(one.get("is_news") for one in story["timeline"]):
        return f"{plural(told, 'control message')} crossed the network meanwhile."
    others = f" Routine ones, such as hellos, are not shown: {routine:,}." * bool(routine)
    return f"{plural(told, 'control message')} carried the news.{others}" if told else ""


def _unbroken(text: str) -> str:
    """A time stays on one line with its unit."""
    return re.sub(r"(?<=\d) (?=m?s\b)", "\N{NO-BREAK SPACE}", text)


def for_page(story: Story) -> dict[str, Any]:
    return {
        "event": story["event"],
        "at_s": story["at_s"],
        "headline": list(map(_unbroken, headline(story))),
        "timeline": [
            {
                **one,
                "kind": STOPGAP if _is_harmless(one) else one["kind"],
                "text": _unbroken(sentence(one, story)),
            }
            for one in story["timeline"]
        ],
        "losses": loss_rows(story["losses"], story),
        "messages": messages_text(story),
        "warnings": story["warnings"],
    }


def stories_for_page(summary: Summary) -> dict[str, Any]:
    if "story" in summary:
        return {"stories": list(map(for_page, summary["story"]["events"]))}
    return {"no_story": "This record has no stories. Record the run with --story to see them."}


def stories_text(whole: Mapping[str, Any]) -> Blocks:
    stories = whole["events"]
    for story in stories[:_MOST_STORIES]:
        yield from story_text(story, _MOST_LINES)
    if more := len(stories[_MOST_STORIES:]):
        yield from ("", f"{plural(more, 'more event')}: see one with `qroute story --event N`.")
    if not stories:
        yield from ("", "The scenario has no events, so there is no story to tell.")
    if whole["other_losses"]:
        yield from ("", table(["Packets lost to no event", ""], loss_rows(whole["other_losses"])))


def story_text(story: Story, most_lines: int | None = None) -> Blocks:
    """A short one has no line for a message."""
    yield from ("", Text(f"Event {story['event']}: {title(story)}", "bold"), Text(" ".join(headline(story))))
    yield from (Text(f"warning: {warning}", "bold yellow") for warning in story["warnings"])
    entries = story["timeline"]
    shown = list(_most_telling(entries, most_lines)) if most_lines else entries
    rows = [(span_text(one["at_s"] - story["at_s"]), sentence(one, story)) for one in shown]
    if rows:
        yield from ("", table(["After", ""], rows, text_column=1))
    if told := messages_text(story):
        yield Text(told)
    if len(shown) < len(entries):
        yield Text(f"For all {len(entries):,} entries, use `qroute story` with `--event {story['event']}`.")
    if story["losses"]:
        yield from ("", table(["Packets lost", ""], loss_rows(story["losses"], story)))


def _most_telling(entries: list[Entry], most: int) -> Iterator[Entry]:
    """Up to half are loops and black holes, the most costly first. The rest are the first and last others."""
    spells = [one for one in entries if "lost" in one]
    spells.sort(key=lambda one: (-one["lost"] - one["lost_in_warmup"], -(one["duration_s"] or float("inf"))))
    others = [one for one in entries if one["kind"] in ("change", "notice", "route", "cost")]
    others.sort(key=lambda one: (one["kind"] != "change", _is_untraced(one)))
    spells = spells[: max(most // 2, most - len(others))]
    others[:0] = _endings(others)
    others = list({id(one): one for one in others}.values())
    chosen = {id(one) for one in [*spells, *others][:most]}
    return (one for one in entries if id(one) in chosen)


def _endings(entries: list[Entry]) -> list[Entry]:
    """The highest cost that was reached, as in counting to infinity, and the last route change."""

    def cost(entry: Entry) -> float:
        return float(entry["after"] if entry["kind"] == "cost" else max(entry["costs"] or [0]))

    moves = [one for one in entries if one["kind"] in ("route", "cost") and not _is_untraced(one)]
    return [*nlargest(1, filter(cost, moves), key=cost), *moves[-1:]]
