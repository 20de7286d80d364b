// Frames are short just after a fault, so for the charts they are gathered into bins of about one width.
// reports/run/bins.py does the same for the figures.

/**
 * @typedef {import("../store.js").Row} Row
 * @typedef {import("../store.js").Frame} Frame
 * @typedef {{end: number, seconds: number, frames: Frame[], sums: Row, classes: Row[]}} Bin
 */

const BINS = 120;
// Between skipped time and a change, the links are filled again for a moment, which is not worth a bin.
const LONGEST_REFILL_S = 1;

/**
 * A bin ends at a change, or it would show a fault's losses before the fault. It also ends where skipped time
 * begins or ends, and after a burst of drops, which then has its own height. But none is too short for a rate.
 * @param {import("../store.js").Store} store
 * @returns {Bin[]}
 */
export function binsOf({ frames, outline, latest, span, shortestPeriod: shortest, setup }) {
  const width = (0.99 * Math.min(span, 4 * latest)) / BINS;
  const changed = frames.filter((frame) => frame.parts.has("link_states")).map((frame) => frame.end);
  const changes = [...changed, ...outline.events.map((event) => event.at_s), latest].sort((a, b) => a - b);
  /** @type {{frames: Frame[], followsChange: boolean}[]} */
  const groups = [];
  let [next, wasSkipped] = [0, false];
  for (const frame of frames) {
    while (changes[next] < frame.start) next++;
    const [last, room, isSkipped] = [groups.at(-1), changes[next] - frame.start, frame.series.skipped_s > 0];
    const held = frame.start - (last?.frames[0].start ?? 0);
    const resumes = wasSkipped && !isSkipped && room > Math.min(width / 2, LONGEST_REFILL_S);
    const followsChange = !!last && (room === 0 || resumes);
    const isDue = followsChange || (held >= width && room >= width / 2) || (isSkipped && !wasSkipped);
    if (!last || (isDue && held >= shortest)) groups.push({ frames: [frame], followsChange });
    else last.frames.push(frame);
    wasSkipped = isSkipped;
  }
  const reasons = setup.charts.find((chart) => chart.columns.length > 1)?.columns ?? [];
  const bins = groups
    .flatMap((group) =>
      group.followsChange ? partedAtBurst(group.frames, reasons, shortest) : [group.frames],
    )
    .map(binOf);
  if (bins.length > 1 && bins[bins.length - 1].seconds < shortest) bins.pop();
  return bins;
}

/**
 * In two, if the first part has over twice the other's rate of drops.
 * @param {Frame[]} frames
 * @param {string[]} reasons
 * @param {number} shortest
 */
function partedAtBurst(frames, reasons, shortest) {
  let total = 0;
  const lost = frames.map(({ series }) => {
    for (const reason of reasons) total += series[reason];
    return total;
  });
  const seconds = frames.map(({ end }) => end - frames[0].start);
  const whole = seconds[seconds.length - 1];
  const excess = seconds.map((time, at) =>
    Math.min(time, whole - time) >= shortest ? lost[at] - (time * total) / whole : 0,
  );
  const at = excess.indexOf(Math.max(...excess));
  const standsOut = lost[at] * (whole - seconds[at]) > 2 * (total - lost[at]) * seconds[at];
  return excess[at] >= 2 && standsOut ? [frames.slice(0, at + 1), frames.slice(at + 1)] : [frames];
}

/**
 * The bins for this chart. Packets arrive whole, so a steady flow puts three in one bin and four in the next.
 * For throughput, bins are therefore joined for as long as the arrivals keep within one packet of a steady rate.
 * @param {import("../store.js").ChartSpec} chart
 * @param {Bin[]} bins
 */
export function binsFor(chart, bins) {
  if (chart.columns[0] !== "delivered_bytes") return bins;
  /** @type {Bin[][]} */
  const runs = [];
  for (const bin of bins) {
    const run = runs.at(-1);
    const followsChange = run?.at(-1)?.frames.at(-1)?.parts.has("link_states");
    if (run && !followsChange && isSteady([...run, bin])) run.push(bin);
    else runs.push([bin]);
  }
  return runs.map((run) => (run.length > 1 ? binOf(run.flatMap((bin) => bin.frames)) : run[0]));
}

/** @param {Bin[]} bins */
function isSteady(bins) {
  const total = (/** @type {(bin: Bin) => number} */ of) => bins.reduce((all, bin) => all + of(bin), 0);
  const bytes = total((bin) => bin.sums.delivered_bytes);
  const [rate, packet] = [bytes / total((bin) => bin.seconds), bytes / total((bin) => bin.sums.delivered)];
  let ahead = 0;
  return bins.every(({ sums, seconds }) => {
    ahead += sums.delivered_bytes - rate * seconds;
    return sums.delivered && Math.abs(ahead) <= packet;
  });
}

/** @type {(frames: Frame[]) => Bin} */
function binOf(frames) {
  const [first, ...rest] = frames;
  const [sums, ...classes] = [first.series, ...first.classes].map((row) => ({ ...row }));
  for (const frame of rest) {
    addTo(sums, frame.series);
    for (const row of frame.classes) addTo(classes[row.traffic_class], row);
  }
  const { end } = frames[frames.length - 1];
  return { end, seconds: end - first.start, frames, sums, classes };
}

/** @type {(sums: Row, row: Row) => void} */
function addTo(sums, row) {
  for (const column in row) sums[column] += row[column];
}

/**
 * @param {Bin[]} bins
 * @param {(bin: Bin) => number} value
 * @param {string} color
 * @returns {import("./pane.js").Trace}
 */
export const stepsOf = (bins, value, color, name = "") => ({
  x: [0, ...bins.map((bin) => bin.end)],
  y: [...bins.slice(0, 1), ...bins].map(value),
  line: { shape: "vh", color },
  name,
});
