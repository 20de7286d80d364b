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
  fill(
    byId("details"),
    ...(kind === "link" ? linkPanel(view, index) : kind === "node" ? nodePanel(view, index) : []),
  );
  fill(byId("events"), ...eventList(view));
  fill(byId("flows"), ...flowList(view));
  byId("flows-section").hidden = !view.store.outline.flow_times.length;
}

/**
 * Why the learned route fails although there is one that would work.
 * @param {Pick<View, "store" | "moment" | "source" | "destination">} view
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
  /** @param {import("../routes.js").Route} route */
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
  const why =
    learned.fault && !best.fault ? [aside(whyBroken({ store, moment, source, destination }, learned))] : [];
  return [facts(entries), ...why, ...age];
}

/**
 * @param {View} view
 * @param {number} index
 */
function linkPanel({ store, moment }, index) {
  if (!moment.channels[2 * index]) return [aside("This link is added later.")];
  const link = store.outline.links[index];
  const ways = [2 * index, 2 * index + 1].filter((channel) => moment.isExit(channel));
  /** @type {(label: string, cell: (state: import("../moment.js").ChannelState, channel: number) => HTMLElement | string) => [string, ...(HTMLElement | string)[]]} */
  const row = (label, cell) => [label, ...ways.map((channel) => cell(moment.channels[channel], channel))];
  const figures = table(
    [
      "",
      ...ways.map(
        (channel) => `${store.name(store.sourceOf(channel))} → ${store.name(store.targetOf(channel))}`,
      ),
    ],
    [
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
    .map((event) => `${action(event)} at ${store.briefly(event.at_s)}`);
  return [figures, aside(`Faults: ${causes.join("; ") || "none"}`)];
}

/** @param {import("../store.js").Summary} summary */
export function showSummary({ caption, warnings, lines }) {
  const rows = lines.map(([label, cells]) =>
    make(
      "tr",
      make(cells.length ? "th" : "th.heading", label),
      ...cells.map((cell) => make(cell.startsWith("MISSED") ? "td.bad" : "td", cell)),
    ),
  );
  fill(
    byId("summary-body"),
    ...caption.split("\n").map(aside),
    ...warnings.map(warning),
    make("table", ...rows),
  );
  byId("show-summary").hidden = false;
}
