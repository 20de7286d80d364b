// The capacity page: each link in its worst case, or the whole network under one failure.

import { byId, facts, fill, find, make, table } from "../dom.js";
import { ms, number, percent, rate, utilisation } from "../format.js";
import { attachGestures } from "../map/gestures.js";
import { bytesOf, unpacked } from "../store.js";
import { offerThemes, readColours } from "../theme.js";
import { CapacityMap } from "./capacity_map.js";

/**
 * @typedef {{from: string, to: string, bps: number, delay_ms: number | null, sla_ms: number | null}} Demand
 * @typedef {{name: string, failed: string, kind: string | null, utilisation: {max: number},
 *   best_possible: number | null, unrouted_bps: number, dead_node_bps: number, sla_broken: number | null,
 *   delay_ms: {mean: number | null}, missed: string[], cut_off: Demand[], past_sla: Demand[],
 *   dead_nodes: number[], when: string | null, best_possible_when: string | null, remark: string | null,
 *   loss: number, busiest_node: {max: number, node: string} | null,
 *   queued_delay_ms: {mean: number | null, max: number | null}, metrics_changed: number,
 *   curing_metrics: {link: string, from: string, to: string, old: number, new: number}[]}} Case
 * @typedef {{title: string, description: string, facts: [string, string][], verdict: string[], notes: string[],
 *   warnings: string[], setup: {positions: [number, number][], land: number[][], labels: string[]},
 *   outline: {nodes: {name: string}[], links: {id: string, source: number, target: number, one_way: boolean}[]},
 *   bandwidths: (number | null)[], cases: Case[], causes: number[], levels: string}} Study
 */

const WORST = -1;
const MOST_ROWS = 12;

/** @type {Study} */
const study = await unpacked(byId("study").textContent ?? "");
const { cases, causes, bandwidths } = study;
const { nodes, links } = study.outline;
const allLevels = new Float32Array(bytesOf(study.levels).buffer);
/** By channel. NaN is down. */
const levelsIn = (/** @type {number} */ index) =>
  allLevels.subarray(index * bandwidths.length, (index + 1) * bandwidths.length);
const worstLevels = Float32Array.from(causes, (cause, channel) => levelsIn(cause)[channel]);

/** Exported for tests to look at. */
export const map = new CapacityMap(study, readColours());
const list = find("case", HTMLSelectElement);

/** @param {number} channel */
function directionOf(channel) {
  const { id, source, target } = links[channel >> 1];
  const [from, to] = (channel & 1 ? [target, source] : [source, target]).map((node) => nodes[node].name);
  return [`${from}-${to}`, `${to}-${from}`].includes(id) ? `${from} → ${to}` : `${id} (${from} → ${to})`;
}

/** @param {number | null} level */
const levelCell = (level) =>
  level === null ? "–" : make(level > 1.000001 ? "td.bad" : "td", utilisation(level));

/** @param {number} index */
function caseButton(index) {
  const button = make("button.case", [cases[index].kind, cases[index].failed].join(" ").trim());
  button.dataset.case = String(index);
  return button;
}

/** @param {string | null} time */
const at = (time) => (time ? ` at ${time}` : "");

/** @param {Case} shown */
function detailsOf(shown) {
  /** @type {Parameters<typeof facts>[0]} */
  const entries = [["Busiest link", utilisation(shown.utilisation.max) + at(shown.when)]];
  const { busiest_node: node, queued_delay_ms: queued } = shown;
  if (node) entries.push(["Busiest node", `${utilisation(node.max)} at ${node.node}`]);
  if (shown.best_possible !== null)
    entries.push(["Best possible", utilisation(shown.best_possible) + at(shown.best_possible_when)]);
  if (shown.remark) entries.push(["Cure", shown.remark]);
  if (shown.loss) entries.push(["Loss", make("span.bad", percent(shown.loss))]);
  if (shown.delay_ms.mean !== null) entries.push(["Mean delay", ms(shown.delay_ms.mean)]);
  if (queued.mean !== null) entries.push(["Mean with queues", ms(queued.mean)]);
  if (queued.max !== null) entries.push(["Longest with queues", ms(queued.max)]);
  if (shown.unrouted_bps) entries.push(["Cut off", make("span.bad", rate(shown.unrouted_bps))]);
  if (shown.dead_node_bps) entries.push(["Lost with the node", rate(shown.dead_node_bps)]);
  if (shown.sla_broken) entries.push(["Past their SLA", make("span.bad", number(shown.sla_broken))]);
  if (shown.missed.length) entries.push(["Misses", make("span.bad", shown.missed.join("; "))]);
  const ends = (/** @type {Demand} */ { from, to }) => `${from} to ${to}`;
  const tables = [];
  if (shown.cut_off.length)
    tables.push(
      table(
        ["Largest demands cut off", "Traffic"],
        shown.cut_off.map((one) => [ends(one), rate(one.bps)]),
      ),
    );
  if (shown.past_sla.length) {
    const delay = (/** @type {number | null} */ time) => (time === null ? "cut off" : ms(time));
    tables.push(
      table(
        ["Largest past their SLA", "p99", "SLA"],
        shown.past_sla.map((one) => [ends(one), delay(one.delay_ms), delay(one.sla_ms)]),
      ),
    );
  }
  if (shown.curing_metrics.length) {
    const part = shown.metrics_changed > shown.curing_metrics.length ? `, of ${shown.metrics_changed}` : "";
    tables.push(
      table(
        [`Metrics that cure it${part}`, "Old", "New"],
        shown.curing_metrics.map((one) => [
          `${one.link} (${one.from} → ${one.to})`,
          String(Number(one.old.toPrecision(6))),
          String(one.new),
        ]),
      ),
    );
  }
  return [facts(entries), ...tables];
}

/**
 * @param {number} index A case, or WORST.
 * @param {number} marked A link to mark, or -1.
 */
function show(index, marked = -1) {
  const levels = index === WORST ? worstLevels : levelsIn(index);
  list.value = String(index);
  map.show(levels, index === WORST ? [] : cases[index].dead_nodes, marked);
  const heading = index === WORST ? "Each link in its own worst case" : `Failed: ${cases[index].name}`;
  fill(byId("showing"), heading);
  const advice =
    "Click a link to see the failure that fills it most, or a node to fail it. Click the sea to return.";
  fill(byId("details"), ...(index === WORST ? [make("p.faint", advice)] : detailsOf(cases[index])));
  const fullest = [...levels.keys()].filter((channel) => levels[channel] > 0);
  fullest.sort((a, b) => levels[b] - levels[a]);
  fill(
    byId("links"),
    table(
      ["Link", "Intact", ...(index === WORST ? ["Worst", "When failed"] : ["Now", "Bandwidth"])],
      fullest
        .slice(0, MOST_ROWS)
        .map((channel) => [
          directionOf(channel),
          levelCell(levelsIn(0)[channel]),
          levelCell(levels[channel]),
          index === WORST ? make("td", caseButton(causes[channel])) : rate(bandwidths[channel] ?? Infinity),
        ]),
    ),
  );
}

/** @param {import("../view.js").Selected} selected */
function choose({ kind, index }) {
  if (kind === "link") {
    const fuller = worstLevels[2 * index + 1] > worstLevels[2 * index] ? 2 * index + 1 : 2 * index;
    show(causes[fuller], index);
  } else {
    show(
      cases.findIndex((one) => kind === "node" && one.kind === "node" && one.failed === nodes[index].name),
    );
  }
}

document.title = `${study.title} · qroute`;
fill(byId("title"), study.title);
fill(byId("subtitle"), "How full each link gets under each single failure");
const [intact, worst, ...counts] = study.verdict;
const warnings = study.warnings.map((text) => make("p.warning", text));
const description = study.description ? [make("p", study.description)] : [];
fill(
  byId("opening"),
  make(
    "div",
    make("p.verdict", worst),
    ...warnings,
    make("p", [intact, ...counts].join(" ")),
    ...description,
  ),
  facts(study.facts),
);
const method = "Demands follow the shortest paths by metric, split equally where paths tie.";
fill(byId("notes"), ...[method, ...study.notes].map((note) => make("p.faint", note)));
list.append(
  new Option("Each link in its own worst case", String(WORST)),
  ...cases.map(
    ({ name, utilisation: { max } }, index) =>
      new Option(`Failed: ${name} (${utilisation(max)})`, String(index)),
  ),
);
list.onchange = () => show(Number(list.value));
fill(
  byId("failures"),
  table(
    ["Failed", "Busiest link", "Best possible", "Cut off"],
    cases
      .slice(0, MOST_ROWS + 1)
      .map((one, index) => [
        caseButton(index),
        levelCell(one.utilisation.max),
        levelCell(one.best_possible),
        one.unrouted_bps ? make("td.bad", rate(one.unrouted_bps)) : "",
      ]),
  ),
);
document.body.addEventListener("click", ({ target }) => {
  const index = target instanceof Element && target.closest("button")?.dataset.case;
  if (index) show(Number(index));
});
offerThemes(byId("theme"), () => map.recolour(readColours()));
map.recolour(readColours());
attachGestures(map, choose, {});
show(WORST);
byId("loading").remove();
