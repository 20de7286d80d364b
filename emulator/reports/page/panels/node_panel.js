// The chosen node's Q-table or, if it keeps none, its routes.

import { aside, make, table } from "../dom.js";
import { byName, number } from "../format.js";
import { follow, lengthOf } from "../routes.js";
import { blend } from "../theme.js";
import { NO_ROUTES_KEPT } from "./route_panel.js";

// Viridis, from best to worst.
const HEAT = ["#fde725", "#5ec962", "#21918c", "#3b528b", "#440154"];

/**
 * @param {import("../view.js").View} view
 * @param {number} node
 */
export function nodePanel({ store, moment }, node) {
  if (!moment.running[node]) return [make("p.bad", "Crashed")];
  if (!store.outline.keeps_routes) return [aside(NO_ROUTES_KEPT)];
  const moved = moment.movedSince(moment.frame?.series.routes_seen_at_s ?? 0);
  const exits = [...moment.channels.keys()]
    .filter((channel) => store.sourceOf(channel) === node && moment.estimates[channel])
    .filter((channel) => moment.channels[channel].inContact && !moved.has(channel >> 1));
  if (!exits.length) return routingTable(moment, node, moved);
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
  for (let destination = 0; destination < store.outline.endpoints; destination++) {
    const cells = exits.map((exit) => {
      const q = moment.estimates[exit][destination];
      const cell = make(exit === moment.nextChannel(node, destination) ? "td.chosen" : "td", number(q));
      const taken = shares.get(`${exit} ${destination}`);
      if (taken) cell.append(make("small", `${Math.round(100 * taken)}%`));
      const share = q > 0 ? Math.min(1, Math.max(0, (Math.log(q) - least) / (most - least || 1))) : 0;
      if (q < Infinity)
        cell.style.cssText = `background:${blend(HEAT, share)};color:${share < 0.55 ? "#000" : "#fff"}`;
      return cell;
    });
    if (destination !== node) rows.push([store.label(destination), ...cells]);
  }
  rows.sort(byLabel);
  if (exits.some((exit) => moment.channels[exit].price))
    rows.unshift(["price", ...exits.map((exit) => make("td.bad", number(moment.channels[exit].price)))]);
  const heat = table(["to \\ via", ...exits.map((exit) => store.label(store.targetOf(exit)))], rows);
  return [
    make("p", `Q-table, in ms${ageOf(moment)}`),
    make("div.heat", heat),
    aside(
      "The next hop is underlined, and shares show where traffic is split. ∞ is no route, or one that leads back here. A row with nothing underlined has lost its route, and does not yet trust the others.",
    ),
  ];
}

/** @type {(a: [string, ...unknown[]], b: [string, ...unknown[]]) => number} */
const byLabel = (a, b) => byName(a[0], b[0]);

/** @param {import("../moment.js").Moment} moment */
function ageOf({ frame, store }) {
  const seenAt = frame?.series.routes_seen_at_s ?? 0;
  return frame && seenAt < frame.end ? ` as of ${store.when(seenAt)}` : "";
}

/**
 * @param {import("../moment.js").Moment} moment
 * @param {number} node
 * @param {Set<number>} moved The links that lead elsewhere than when the routes were read.
 */
function routingTable(moment, node, moved) {
  const { store } = moment;
  const byMetric = store.outline.by_metric;
  /** @type {[string, ...(HTMLElement | string)[]][]} */
  const rows = [];
  for (let to = 0; to < store.outline.endpoints; to++) {
    if (to === node) continue;
    const { channels, cost, fault } = follow(moment, node, to, (here) => moment.nextChannel(here, to));
    const metric = lengthOf(moment, channels);
    const next = channels.length ? store.label(store.targetOf(channels[0])) : "none";
    if (channels.some((one) => moved.has(one >> 1))) rows.push([store.label(to), "–", "has moved since"]);
    else rows.push([store.label(to), next, fault ? make("td.bad", fault) : number(byMetric ? metric : cost)]);
  }
  const headings = ["To", "Next hop", byMetric ? "Path's metric" : "Path's cost, ms"];
  return [
    make("p", `Routing table${ageOf(moment)}`),
    make("div.heat", table(headings, rows.sort(byLabel))),
    aside(
      store.outline.keeps_estimates
        ? "A path follows each node's preferred next hop."
        : "This network is too large for any Q-tables to be kept.",
    ),
  ];
}
