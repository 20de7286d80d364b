// The side panels: the route in words, the chosen link, and the summary.

import { aside, byId, facts, fill, make, table } from "../dom.js";
import { action, ms, number, percent, rate, utilisation } from "../format.js";
import { eventList, flowList } from "./lists.js";
import { nodePanel } from "./node_panel.js";
import { warning } from "./notes.js";

/** @typedef {import("../view.js").View} View */

/** @param {View} view */
export function showPanels(view) {
  const { kind, index } = view.selected;
  fill(byId("route"), ...routePanel(view));
  const details = kind === "link" ? linkPanel(view, index) : kind === "node" ? nodePanel(view, index) : [];
  fill(byId("details"), ...details);
  fill(byId("events"), ...eventList(view));
  fill(byId("flows"), ...flowList(view));
  byId("flows-section").hidden = !view.store.outline.flow_times.length;
}

/** @type {(store: View["store"], channel: number) => string} */
const endsOf = (store, channel) =>
  `${store.name(store.sourceOf(channel))} → ${store.name(store.targetOf(channel))}`;

/**
 * Why the learned route fails although there is one that would work.
 * @param {View} view
 * @param {import("../routes.js").Route} learned
 */
function whyBroken({ store, moment, source, destination }, { channels, fault }) {
  if (fault === "loops") return "These nodes point at each other until the news has reached them all.";
  if (fault !== "no route") return "The router beside the failure has not moved this route.";
  const last = channels.length ? store.targetOf(channels[channels.length - 1]) : source;
  const hasEstimate = moment.estimates.some(
    (row, channel) => store.sourceOf(channel) === last && row[destination] < Infinity,
  );
  return hasEstimate
    ? `${store.name(last)} has withdrawn its route. It does not yet trust the other entries in its Q-table, which might lead back through itself.`
    : `${store.name(last)} has not heard of a route.`;
}

/** @param {View} view */
function routePanel(view) {
  const { store, moment, routes, source, destination } = view;
  if (!store.outline.keeps_routes) return [aside("This network is too large for its routes to be kept.")];
  if (destination < 0)
    return [aside("Choose a destination to see everyone's next hops, and a source to see one route.")];
  const seenAt = moment.frame?.series.routes_seen_at_s ?? 0;
  const age = seenAt < (moment.frame?.end ?? 0) ? [aside(`Routes as of ${store.when(seenAt)}`)] : [];
  const { learned, best, shares, tree } = routes;
  if (source === destination) return [aside("Choose two different nodes.")];
  if (!learned || !best) {
    const towards = store.name(destination);
    return [aside(`${tree.length} of ${moment.count - 1} nodes have a next hop towards ${towards}.`), ...age];
  }
  /** @param {import("../routes.js").Route} route */
  const names = ({ channels }) =>
    [source, ...channels.map((c) => store.targetOf(c))].map((n) => store.name(n)).join(" → ");
  const outcome = learned.fault ? make("span.bad", learned.fault) : make("span.faint", ms(learned.cost));
  const bestWay = make("span", names(best), " ", make("span.faint", ms(best.cost)));
  const detours = [...shares].filter(([channel]) => !learned.channels.includes(channel));
  detours.sort((a, b) => b[1] - a[1]);
  const listed = detours.slice(0, 4).map(([channel, share]) => `${percent(share)} ${endsOf(store, channel)}`);
  const entries = facts([
    ["Learned", make("span", make("span.learned", names(learned)), " ", outcome)],
    ["Best", best.fault ? "none: it cannot be reached" : bestWay],
    ["Split", listed.length ? `also ${listed.join(", ")}` : "one path"],
  ]);
  const why = learned.fault && !best.fault ? [aside(whyBroken(view, learned))] : [];
  return [entries, ...why, ...age];
}

/**
 * @param {View} view
 * @param {number} index
 */
function linkPanel({ store, moment }, index) {
  if (!moment.channels[2 * index]) return [aside("This link is added later.")];
  const link = store.outline.links[index];
  const ways = store.exitsOf(index);
  /** @type {(label: string, cell: (state: import("../moment.js").ChannelState, channel: number) => HTMLElement | string) => (HTMLElement | string)[]} */
  const row = (label, cell) => [label, ...ways.map((channel) => cell(moment.channels[channel], channel))];
  const rows = [
    row("State", ({ up, signalUp, isDrained, inContact }, channel) => {
      if (!inContact) return "no contact";
      if (!up) return make("td.bad", signalUp ? "down, no signal" : "down");
      return moment.isDegraded(channel) ? make("td.bad", "degraded") : isDrained ? "drained" : "up";
    }),
    row("Latency", ({ latency }) => ms(latency)),
    row("Bandwidth", ({ bandwidth }) => rate(bandwidth)),
    row("Loss", ({ loss }) => `${number(100 * loss)}%`),
    row("Traffic", ({ bits }) => rate(bits)),
    row("Utilisation", ({ offered, bandwidth }) =>
      bandwidth < Infinity && offered >= 0 ? make(offered > 1 ? "td.bad" : "td", utilisation(offered)) : "–",
    ),
    ...(moment.channels.some(({ price }) => price) ? [row("Price", ({ price }) => ms(price))] : []),
    row("Drops", ({ dropped }) => `${number(dropped)}/s`),
    row("Queue", ({ queue }) => `${number(queue)} of ${link.queue}`),
  ];
  const figures = table(["", ...ways.map((channel) => endsOf(store, channel))], rows);
  const faults = [...new Set(ways.flatMap((channel) => [...moment.channels[channel].faults]))];
  const causes = faults
    .map((event) => store.outline.events[event])
    .map((event) => `${action(event)} at ${store.briefly(event.at_s)}`);
  return [figures, aside(`Discipline: ${link.discipline}`), aside(`Faults: ${causes.join("; ") || "none"}`)];
}

/** @param {import("../store.js").Summary} summary */
export function showSummary({ caption, warnings, lines }) {
  const asCell = (/** @type {string} */ text) => make(text.startsWith("MISSED") ? "td.bad" : "td", text);
  const rows = lines.map(([label, cells]) =>
    make("tr", make(cells.length ? "th" : "th.heading", label), ...cells.map(asCell)),
  );
  const opening = [...caption.split("\n").map(aside), ...warnings.map(warning)];
  fill(byId("summary-body"), ...opening, make("table", ...rows));
  byId("show-summary").hidden = false;
}
