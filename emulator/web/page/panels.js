// The side panels: the route in words, the chosen link or node, the events, and the summary.

import { byId, facts, fill, make, table } from "./dom.js";
import { action, ms, number, percent, rate, utilisation } from "./format.js";
import { blend } from "./theme.js";

/** @typedef {import("./view.js").View} View */

const MOST_EVENTS = 40;
// Viridis, from best to worst.
const HEAT = ["#fde725", "#5ec962", "#21918c", "#3b528b", "#440154"];

/** @param {View} view */
export function showPanels(view) {
  const { kind, index } = view.selected;
  fill(byId("route"), ...routePanel(view));
  fill(
    byId("details"),
    ...(kind === "link" ? linkPanel(view, index) : kind === "node" ? nodePanel(view, index) : []),
  );
  fill(byId("events"), ...eventList(view));
}

/** @param {string} text */
const aside = (text) => make("p.faint", text);

/** @param {View} view */
function routePanel({ store, moment, routes, source, destination }) {
  if (!store.outline.keeps_routes) return [aside("This network is too large for its routes to be kept.")];
  if (destination < 0)
    return [aside("Choose a destination to see everyone's next hops, and a source to see one route.")];
  const seenAt = moment.frame?.series.routes_seen_at_s ?? 0;
  const age = seenAt < (moment.frame?.end ?? 0) ? [aside(`Routes as of ${store.when(seenAt)}`)] : [];
  const { learned, best, shares, tree } = routes;
  if (source === destination) return [aside("Choose two different nodes.")];
  if (!learned || !best) {
    return [
      aside(
        `${tree.length} of ${moment.count - 1} nodes have a next hop towards ${store.name(destination)}.`,
      ),
      ...age,
    ];
  }
  /** @param {import("./routes.js").Route} route */
  const names = ({ channels }) =>
    [source, ...channels.map((c) => store.targetOf(c))].map((n) => store.name(n)).join(" → ");
  const outcome = learned.fault ? make("span.bad", learned.fault) : make("span.faint", ms(learned.cost));
  /** @type {Parameters<typeof facts>[0]} */
  const entries = [
    ["Learned", make("span", make("span.learned", names(learned)), " ", outcome)],
    [
      "Best",
      best.fault
        ? "none: it cannot be reached"
        : make("span", names(best), " ", make("span.faint", ms(best.cost))),
    ],
  ];
  const detours = [...shares]
    .filter(([channel]) => !learned.channels.includes(channel))
    .sort((a, b) => b[1] - a[1]);
  const listed = detours
    .slice(0, 4)
    .map(
      ([c, share]) => `${percent(share)} ${store.name(store.sourceOf(c))} → ${store.name(store.targetOf(c))}`,
    );
  entries.push(["Split", listed.length ? `also ${listed.join(", ")}` : "one path"]);
  return [facts(entries), ...age];
}

/**
 * @param {View} view
 * @param {number} index
 */
function linkPanel({ store, moment }, index) {
  if (!moment.channels[2 * index]) return [aside("This link is added later.")];
  const link = store.outline.links[index];
  const ways = [2 * index, 2 * index + 1].filter((channel) => moment.isExit(channel));
  /** @type {(label: string, cell: (state: import("./moment.js").ChannelState, channel: number) => HTMLElement | string) => [string, ...(HTMLElement | string)[]]} */
  const row = (label, cell) => [label, ...ways.map((channel) => cell(moment.channels[channel], channel))];
  const figures = table(
    [
      "",
      ...ways.map(
        (channel) => `${store.name(store.sourceOf(channel))} → ${store.name(store.targetOf(channel))}`,
      ),
    ],
    [
      row("State", ({ up, signalUp, isDrained }, channel) => {
        if (!up) return make("td.bad", signalUp ? "down, no signal" : "down");
        return moment.isDegraded(channel) ? make("td.bad", "degraded") : isDrained ? "drained" : "up";
      }),
      row("Latency", ({ latency }) => ms(latency)),
      row("Bandwidth", ({ bandwidth }) => rate(bandwidth)),
      row("Loss", ({ loss }) => `${number(100 * loss)}%`),
      row("Traffic", ({ bits }) => rate(bits)),
      row("Utilisation", ({ offered, bandwidth }) =>
        bandwidth < Infinity && offered >= 0
          ? make(offered > 1 ? "td.bad" : "td", utilisation(offered))
          : "–",
      ),
      ...(moment.channels.some(({ price }) => price) ? [row("Price", ({ price }) => ms(price))] : []),
      row("Drops", ({ dropped }) => `${number(dropped)}/s`),
      row("Queue", ({ queue }) => `${number(queue)} of ${link.queue}`),
    ],
  );
  const faults = [...new Set(ways.flatMap((channel) => [...moment.channels[channel].faults]))];
  const causes = faults
    .map((event) => store.outline.events[event])
    .map((event) => `${action(event)} at ${store.when(event.at_s)}`);
  return [figures, aside(`Faults: ${causes.join("; ") || "none"}`)];
}

/**
 * @param {View} view
 * @param {number} node
 */
function nodePanel({ store, moment }, node) {
  if (!moment.running[node]) return [make("p.bad", "Crashed")];
  if (!store.outline.keeps_estimates)
    return [aside("This network is too large for its Q-tables to be kept.")];
  const exits = [...moment.channels.keys()].filter(
    (channel) => store.sourceOf(channel) === node && moment.estimates[channel],
  );
  if (!exits.length) return [aside(`${store.outline.router} has no Q-table here.`)];
  // On a log scale, or one unreachable destination would flatten the rest.
  const logs = exits.flatMap((exit) =>
    [...moment.estimates[exit]].filter((q, to) => to !== node && q > 0 && q < Infinity).map(Math.log),
  );
  const [least, most] = [Math.min, Math.max].map((pick) => logs.reduce((a, b) => pick(a, b), logs[0] ?? 0));
  /** @type {Map<string, number>} */
  const shares = new Map();
  moment.frame?.each("splits", ([channel, destination, share]) =>
    shares.set(`${channel} ${destination}`, share),
  );
  /** @type {[string, ...HTMLElement[]][]} */
  const rows = [];
  for (let destination = 0; destination < moment.count; destination++) {
    const cells = exits.map((exit) => {
      const q = moment.estimates[exit][destination];
      const cell = make(exit === moment.nextChannel(node, destination) ? "td.chosen" : "td", number(q));
      const taken = shares.get(`${exit} ${destination}`);
      if (taken) cell.append(` · ${Math.round(100 * taken)}%`);
      const share = q > 0 ? Math.min(1, Math.max(0, (Math.log(q) - least) / (most - least || 1))) : 0;
      if (q < Infinity)
        cell.style.cssText = `background:${blend(HEAT, share)};color:${share < 0.55 ? "#000" : "#fff"}`;
      return cell;
    });
    if (destination !== node) rows.push([store.name(destination), ...cells]);
  }
  rows.sort((a, b) => a[0].localeCompare(b[0], "en", { numeric: true }));
  if (exits.some((exit) => moment.channels[exit].price))
    rows.unshift(["price", ...exits.map((exit) => make("td.bad", number(moment.channels[exit].price)))]);
  const heat = table(["to \\ via", ...exits.map((exit) => store.name(store.targetOf(exit)))], rows);
  return [
    aside(
      "Q-table, in ms. The next hop is underlined, and shares show where traffic is split. ∞ is no route, or one that leads back here.",
    ),
    make("div.heat", heat),
  ];
}

/** @param {import("./store.js").RunEvent} event */
function outcomeOf({ kind, lost, recovery_s: recovery, pairs_cut: cut }) {
  const remarks = [`lost ${number(lost)}`];
  if (cut) remarks.push(`${number(cut)} ${cut === 1 ? "pair" : "pairs"} cut off`);
  if (recovery === null) remarks.push("routes broken");
  else if (recovery) remarks.push(`${cut ? "the rest recovered in" : "recovery"} ${ms(recovery * 1000)}`);
  else if (!cut) remarks.push(kind === "crash" ? "no other node's route broke" : "none broke");
  return remarks.join(", ");
}

/** @param {View} view */
function eventList({ store, transport }) {
  const { events } = store.outline;
  const begun = events.findLastIndex((event) => event.at_s <= store.latest) + 1;
  const first = Math.max(0, events.findLastIndex((event) => event.at_s <= transport.time) - MOST_EVENTS / 2);
  const items = events.slice(first, first + MOST_EVENTS).map((event, offset) => {
    const outcome = first + offset < begun ? outcomeOf(event) : "to come";
    const time = store.outline.starts_at
      ? store.when(event.at_s).replace(".000", "")
      : `${number(event.at_s)} s`;
    const button = make("button", `${time}  ${action(event)} `, make("span.faint", outcome));
    button.dataset.time = String(event.at_s);
    return make("li", button);
  });
  return items.length ? items : [make("li.faint", "None")];
}

/** @param {import("./store.js").Summary} summary */
export function showSummary({ caption, lines }) {
  const rows = lines.map(([label, cells]) =>
    make(
      "tr",
      make(cells.length ? "th" : "th.heading", label),
      ...cells.map((cell) => make(cell.startsWith("MISSED") ? "td.bad" : "td", cell)),
    ),
  );
  fill(byId("summary-body"), ...caption.split("\n").map(aside), make("table", ...rows));
  byId("show-summary").hidden = false;
}
