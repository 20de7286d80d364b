// The chosen link's load and queue over time, in each direction.

import { byId } from "../dom.js";
import { TERMINAL_WAYS } from "../format.js";
import { stepsOf } from "./bins.js";
import { Pane, roomyRange } from "./pane.js";

/**
 * @typedef {import("./bins.js").Bin} Bin
 * @typedef {import("../store.js").Frame} Frame
 * @typedef {{bytes: number, queue: number, offered: number}} Use
 */

const PANES = [
  { title: "Utilisation, %", unit: "%", meaning: "The traffic offered to the link, over its bandwidth" },
  { title: "Traffic, bit/s", unit: "Mbit/s", meaning: "What the link carries" },
  { title: "Queue, packets", unit: "packets", meaning: "The most packets that were seen waiting" },
];
const COLOURS = ["#0072b2", "#e69f00"];

export class LinkCharts {
  /** @param {import("../view.js").View} view */
  constructor(view) {
    this.view = view;
    this.panes = PANES.map((about) => new Pane(view, byId("link-charts"), about));
    this.link = -1;
    /** @type {WeakMap<Frame, Use[]>} */
    this.uses = new WeakMap();
  }

  get #chosen() {
    return this.view.selected.kind === "link" ? this.view.selected.index : -1;
  }

  get isOfAnother() {
    return this.link !== this.#chosen;
  }

  point() {
    if (this.link >= 0) for (const pane of this.panes) pane.point([]);
  }

  /**
   * @param {Bin[]} bins
   * @param {import("../marks.js").Mark[]} marks
   */
  plot(bins, marks) {
    const { store } = this.view;
    if (this.isOfAnother) [this.link, this.uses] = [this.#chosen, new WeakMap()];
    if (this.link < 0) return;
    const hasLimit = typeof store.outline.links[this.link].bandwidth === "number";
    /** @type {((uses: Use[], seconds: number) => number)[]} */
    const figures = [
      (uses, seconds) => (100 * uses.reduce((all, use) => all + use.offered, 0)) / seconds,
      (uses, seconds) => (8e-6 * uses.reduce((all, use) => all + use.bytes, 0)) / seconds,
      (uses) => Math.max(...uses.map((use) => use.queue)),
    ];
    const ways = store.exitsOf(this.link);
    this.panes.forEach((pane, index) => {
      pane.box.hidden = index === Number(hasLimit);
      if (pane.box.hidden) return;
      const traces = ways.map((channel, way) => {
        const usesIn = (/** @type {Bin} */ bin) => bin.frames.map((frame) => this.#useIn(frame)[way]);
        const figure = (/** @type {Bin} */ bin) => figures[index](usesIn(bin), bin.seconds);
        const name = store.outline.links[this.link].is_terminal
          ? TERMINAL_WAYS[way]
          : `to ${store.label(store.targetOf(channel))}`;
        return stepsOf(bins, figure, COLOURS[way], name);
      });
      const most = roomyRange(traces)[1];
      pane.plot(traces, [-0.03 * most, 1.3 * most], marks);
    });
  }

  /** @param {Frame} frame */
  #useIn(frame) {
    const known = this.uses.get(frame);
    if (known) return known;
    const uses = [0, 1].map(() => ({ bytes: 0, queue: 0, offered: 0 }));
    frame.each("links", ([channel, , bytes, queue, offered]) => {
      if (channel >> 1 === this.link) uses[channel & 1] = { bytes, queue, offered };
    });
    this.uses.set(frame, uses);
    return uses;
  }
}
