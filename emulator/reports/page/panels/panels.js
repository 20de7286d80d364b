// The side panels: the chosen link, and the summary.

import { aside, byId, fill, make, table } from "../dom.js";
import { ms, number, rate, TERMINAL_WAYS, utilisation } from "../format.js";
import { eventList, flowList } from "./lists.js";
import { nodePanel } from "./node_panel.js";
import { warning } from "./notes.js";
import { endsOf, routePanel } from "./route_panel.js";

/** @typedef {import("../view.js").View} View */

/** @param {View} view */
export function showPanels(view) {
  const { kind, index } = view.selected;
  fill(byId("route"), ...routePanel(view));
  const details = kind === "link" ? linkPanel(view, index) : kind === "node" ? nodePanel(view, index) : [];
  fill(byId("details"), ...details);
  if (kind === "link") offerWays(view, index);
  fill(byId("events"), ...eventList(view));
  fill(byId("flows"), ...flowList(view));
  byId("flows-section").hidden = !view.store.outline.flow_times.length;
  if (inspected !== `${kind} ${index}` && kind) revealDetails();
  inspected = `${kind} ${index}`;
}

let inspected = "";

/**
 * In the order that actions.js expects.
 * @param {View} view
 * @param {number} link
 */
function offerWays({ store }, link) {
  const ways = store.exitsOf(link).map((channel) => `Only ${endsOf(store, channel)}`);
  fill(byId("ways"), ...["Both directions", ...ways].map((text) => new Option(text)));
}

/** On a narrow screen the panel is under the map, which a tap on it must not scroll away. */
function revealDetails() {
  const [section, panel] = [byId("details").closest("section"), byId("details").closest("aside")];
  if (panel && (panel.scrollHeight > panel.clientHeight || document.activeElement === byId("selection")))
    section?.scrollIntoView({ block: "nearest" });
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
    row("Latency", ({ latency, inContact }) => (inContact ? ms(latency) : "–")),
    ...(store.outline.by_metric ? [row("Metric", ({ routeCost }) => routeCost.toLocaleString("en"))] : []),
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
  // A terminal between contacts has nothing to do with the satellite that it had last.
  const isFree = link.is_terminal && !moment.channels[2 * index].inContact;
  const figures = table(
    ["", ...ways.map((channel) => (isFree ? TERMINAL_WAYS[channel & 1] : endsOf(store, channel)))],
    rows,
  );
  const faults = [...new Set(ways.flatMap((channel) => [...moment.channels[channel].faults]))];
  const causes = faults
    .map((event) => store.outline.events[event])
    .filter(({ kind, target }) => !(isFree && kind === "crash" && target !== store.name(link.source)))
    .map((event) => store.titleOf(event));
  const period = moment.isByRates
    ? "These rates are of quiet time, which was counted and not played."
    : `Rates are over the last ${moment.period < 1 ? ms(1000 * moment.period) : `${number(moment.period)} s`}.`;
  return [
    figures,
    aside(period),
    aside(`Discipline: ${link.discipline}`),
    aside(`Faults: ${causes.join("; ") || "none"}`),
  ];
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
