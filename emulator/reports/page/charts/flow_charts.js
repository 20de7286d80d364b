// The window, rate and round trip of each TCP flow whose route is chosen.

import { byId } from "../dom.js";
import { SERIES_COLOURS } from "../theme.js";
import { tcpFlowsBetween } from "../transfers.js";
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
    /** @type {{bin: Bin, values: number[][]} | undefined} Kept, as a bin's frames are slow to read. */
    this.reading = undefined;
  }

  get #chosen() {
    const { store, source, destination } = this.view;
    return tcpFlowsBetween(store, source, destination).slice(0, SERIES_COLOURS.length);
  }

  get isOfAnother() {
    return String(this.flows) !== String(this.#chosen);
  }

  /** @param {Bin} bin At the time on show. */
  point(bin) {
    if (!this.flows.length) return;
    if (this.reading?.bin !== bin)
      this.reading = {
        bin,
        values: FIGURES.map((figure) => this.flows.map((flow) => figure(bin, flow))),
      };
    this.reading.values.forEach((values, index) => {
      this.panes[index].point(values);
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
    FIGURES.forEach((figure, index) => {
      const traces = this.flows.map((flow, place) => {
        const isAlone = this.flows.length === 1;
        const colour = isAlone ? this.view.colours.route : SERIES_COLOURS[place];
        return stepsOf(bins, (bin) => figure(bin, flow), colour, isAlone ? "" : `TCP ${place + 1}`);
      });
      this.panes[index].plot(traces, roomyRange(traces), marks);
    });
  }
}

/** @type {(frames: Bin["frames"], flow: number) => import("../store.js").Row[]} */
const rowsOf = (frames, flow) =>
  frames.flatMap((frame) => frame.rows("windows")).filter((row) => row.flow === flow);

/** @type {((bin: Bin, flow: number) => number)[]} One for each pane. */
const FIGURES = [
  ({ frames }, flow) => (rowsOf(frames.slice(-1), flow)[0]?.window_bytes ?? 0) / 1e3,
  ({ frames, seconds }, flow) =>
    (8e-6 * rowsOf(frames, flow).reduce((all, row) => all + row.delivered_bytes, 0)) / seconds,
  ({ frames }, flow) => rowsOf(frames, flow).at(-1)?.round_trip_ms || Number.NaN,
];
