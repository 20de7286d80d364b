// The window, rate and round trip of the TCP flow whose route is chosen.

import { byId } from "../dom.js";
import { number } from "../format.js";
import { stepsOf } from "./bins.js";
import { Pane, roomyRange } from "./pane.js";

/** @typedef {import("./bins.js").Bin} Bin */

const PANES = [
  { title: "Window", unit: "kB", meaning: "The most that the senders may have under way" },
  { title: "Rate", unit: "Mbit/s", meaning: "The payload that arrived in order" },
  { title: "Round trip", unit: "ms", meaning: "The sender's smoothed estimate" },
];

export class FlowCharts {
  /** @param {import("../view.js").View} view */
  constructor(view) {
    this.view = view;
    this.panes = PANES.map((about) => new Pane(view, byId("flow-charts"), about));
    /** @type {number[]} */
    this.flows = [];
    /** @type {{bin: Bin, values: number[]} | undefined} Kept, as a bin's frames are slow to read. */
    this.reading = undefined;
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

  /** @param {Bin} bin At the time on show. */
  point(bin) {
    if (!this.flows.length) return;
    if (this.reading?.bin !== bin) this.reading = { bin, values: this.#figures.map((figure) => figure(bin)) };
    this.reading.values.forEach((value, index) => {
      this.panes[index].point(number(value) + this.panes[index].unit);
    });
  }

  /**
   * @param {Bin[]} bins
   * @param {import("../marks.js").Mark[]} marks
   */
  plot(bins, marks) {
    [this.flows, this.reading] = [this.#chosen, undefined];
    byId("flow-charts").hidden = !this.flows.length;
    if (!this.flows.length) return;
    this.#figures.forEach((figure, index) => {
      const traces = [stepsOf(bins, figure, this.view.colours.route)];
      this.panes[index].plot(traces, roomyRange(traces), marks);
    });
  }

  /** @returns {((bin: Bin) => number)[]} One for each pane. */
  get #figures() {
    /** @param {import("../store.js").Frame} frame */
    const rowsOf = (frame) => frame.rows("windows").filter((row) => this.flows.includes(row.flow));
    /** @type {(frames: Bin["frames"], column: string) => number} */
    const total = (frames, column) => frames.flatMap(rowsOf).reduce((all, row) => all + row[column], 0);
    return [
      ({ frames }) => total(frames.slice(-1), "window_bytes") / 1e3,
      ({ frames, seconds }) => (8e-6 * total(frames, "delivered_bytes")) / seconds,
      ({ frames }) => frames.flatMap(rowsOf).at(-1)?.round_trip_ms || Number.NaN,
    ];
  }
}
