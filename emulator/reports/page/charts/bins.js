// Frames are short just after a fault, so for the charts they are gathered into bins of about one width.

/**
 * @typedef {import("../store.js").Row} Row
 * @typedef {{end: number, seconds: number, frames: import("../store.js").Frame[], sums: Row, classes: Row[]}} Bin
 */

const BINS = 120;

/** @type {(sums: Row, row: Row) => void} */
function addTo(sums, row) {
  for (const column in row) sums[column] += row[column];
}

/**
 * No bin spans a change, or it would show a fault's losses before the fault.
 * @param {import("../store.js").Store} store
 * @returns {Bin[]}
 */
export function binsOf({ frames, outline, latest, span }) {
  const width = (0.99 * Math.min(span, 4 * latest)) / BINS;
  const faults = frames.filter((frame) => frame.parts.has("faults")).map((frame) => frame.end);
  const changes = [...faults, ...outline.events.map((event) => event.at_s), latest].sort((a, b) => a - b);
  /** @type {Bin[]} */
  const bins = [];
  let next = 0;
  for (const frame of frames) {
    const { start, end, series, classes } = frame;
    while (changes[next] < start) next++;
    const [last, room] = [bins.at(-1), changes[next] - start];
    // A short outage must not be spread over the hours of skipped time that follow it.
    const standsAlone = (room === 0 && start > 0) || (end - start >= width && last?.sums.skipped_s);
    if (last && !standsAlone && (last.seconds < width || room < width / 2)) {
      addTo(last.sums, series);
      for (const row of classes) addTo(last.classes[row.traffic_class], row);
      [last.end, last.seconds] = [end, last.seconds + end - start];
      last.frames.push(frame);
    } else {
      const [sums, ...ofClasses] = [series, ...classes].map((row) => ({ ...row }));
      bins.push({ end, seconds: end - start, frames: [frame], sums, classes: ofClasses });
    }
  }
  return bins;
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
