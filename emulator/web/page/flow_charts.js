// The window, rate and round trip of the TCP flow whose route is chosen.

import { stepsOf } from "./bins.js";
import { byId } from "./dom.js";
import { number } from "./format.js";
import { Pane, roomyRange } from "./pane.js";

/** @typedef {import("./bins.js").Bin} Bin */

const PANES = [
  { title: "Window", unit: "kB", meaning: "The most that the senders may have under way" },
  { title: "Rate", unit: "Mbit/s", meaning: "The payload that arrived in order" },
  { title: "Round trip", unit: "ms", meaning: "The sender's smoothed estimate" },
];

export class FlowCharts {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    this.panes = PANES.map((about) => new Pane(view, byId("flow-charts"), about));
    /** @type {number[]} */
    this.flows = [];
    /** @type {import("./pane.js").Trace[]} */
    this.traces = [];
  }

  get #chosen() {
    const { store, source, destination } = this.view;
    return store.outline.flows.flatMap(([from, to], flow) =>
      from === source && to === destination && store.outline.flow_times[flow]?.tcp ? flow : [],
    );
  }

  get isOfAnother() {
    return String(this.flows) !== String(this.#chosen);
  }

  point() {
    this.traces.forEach(({ x, y }, index) => {
      const value = y[x.findIndex((end) => end >= this.view.transport.time)];
      this.panes[index].point(number(value ?? Number.NaN) + this.panes[index].unit);
    });
  }

  /**
   * @param {Bin[]} bins
   * @param {import("./marks.js").Mark[]} marks
   */
  plot(bins, marks) {
    this.flows = this.#chosen;
    byId("flow-charts").hidden = !this.flows.length;
    /** @param {import("./store.js").Frame} frame */
    const rowsOf = (frame) => frame.rows("windows").filter((row) => this.flows.includes(row.flow));
    /** @type {(frames: Bin["frames"], column: string) => number} */
    const total = (frames, column) => frames.flatMap(rowsOf).reduce((all, row) => all + row[column], 0);
    /** @type {((bin: Bin) => number)[]} */
    const figures = [
      ({ frames }) => total(frames.slice(-1), "window_bytes") / 1e3,
      ({ frames, seconds }) => (8e-6 * total(frames, "delivered_bytes")) / seconds,
      ({ frames }) => frames.flatMap(rowsOf).at(-1)?.round_trip_ms || Number.NaN,
    ];
    const line = { color: this.view.colours.route };
    this.traces = this.flows.length ? figures.map((figure) => stepsOf(bins, figure, line)) : [];
    for (const [index, trace] of this.traces.entries())
      this.panes[index].plot([trace], roomyRange([trace]), marks);
  }
}
