// The charts of the whole run, and the pace at which they, a link's and a flow's are redrawn.

import { byId } from "../dom.js";
import { marksOf, showMarks } from "../marks.js";
import { SERIES_COLOURS } from "../theme.js";
import { binsFor, binsOf, stepsOf } from "./bins.js";
import { FlowCharts } from "./flow_charts.js";
import { LinkCharts } from "./link_charts.js";
import { Pane, roomyRange } from "./pane.js";

/**
 * @typedef {import("./bins.js").Bin} Bin
 * @typedef {import("../store.js").ChartSpec} ChartSpec
 * @typedef {import("./pane.js").Range} Range
 */

const REDRAW_GAP_MS = 200;
const REASON_COLOURS = ["#cc79a7", "#e69f00", "#d55e00", "#0072b2", "#56b4e9", "#009e73", "#8e7cc3"];

/** @type {(chart: ChartSpec, bin: Pick<Bin, "sums" | "seconds">) => number} */
export const valueIn = ({ columns, per, scale }, { sums, seconds }) =>
  (scale * columns.reduce((all, column) => all + sums[column], 0)) /
  (per === "second" ? seconds : per ? sums[per] : 1);

/** @type {(chart: ChartSpec, bin: Bin, place: number) => number} */
function valueOfClass(chart, { classes, seconds }, place) {
  const sums = classes[place];
  return valueIn(chart, { sums: { ...sums, ended: sums.delivered + sums.dropped }, seconds });
}

export class Charts {
  /** @param {import("../view.js").View} view */
  constructor(view) {
    this.view = view;
    this.specs = view.store.setup.charts;
    this.panes = this.specs.map((chart) => new Pane(view, byId("charts"), chart));
    this.ofChosen = [new LinkCharts(view), new FlowCharts(view)];
    /** @type {Bin[]} */
    this.bins = [];
    /** @type {Map<ChartSpec, Bin[]>} */
    this.ownBins = new Map();
    /** @type {import("../marks.js").Mark[]} */
    this.marks = [];
    /** @type {Range[] | undefined} */
    this.scales = undefined;
    this.isStale = true;
    this.drawnAt = -Infinity;
    this.turn = this.turnsOwed = 0;
    new ResizeObserver(() => this.invalidate()).observe(byId("charts"));
    // Paper has another width, and no frames pass while it is laid out.
    matchMedia("print").addEventListener("change", () => this.#plotAll());
  }

  invalidate() {
    this.isStale = true;
    this.turnsOwed = this.panes.length + this.ofChosen.length;
  }

  ownScales() {
    this.#gather();
    return this.specs.map((chart) => roomyRange(this.#traces(chart)));
  }

  /** @param {Range[]} scales */
  shareScales(scales) {
    this.scales = scales;
    this.invalidate();
  }

  /** @param {number} wall In ms. */
  draw(wall) {
    const { transport } = this.view;
    // A picture of the page may be taken at once. After that, one chart at a time keeps the map's frame rate.
    if (this.drawnAt === -Infinity) {
      this.#plotAll();
      this.drawnAt = wall;
    } else if (this.turnsOwed && wall - this.drawnAt > (transport.isRunning ? REDRAW_GAP_MS : 0)) {
      if (this.isStale) this.#gather();
      this.#plot(this.turn++ % (this.panes.length + this.ofChosen.length));
      [this.turnsOwed, this.drawnAt] = [this.turnsOwed - 1, wall];
    }
    for (const charts of this.ofChosen) if (charts.isOfAnother) charts.plot(this.bins, this.marks);
    this.point();
  }

  /** Shows each chart's reading at the time on show. */
  point() {
    const { transport, moment } = this.view;
    // In a live run the clock is ahead of the bins.
    const onShow = (/** @type {Bin[]} */ bins) =>
      bins.find(({ end }) => end >= transport.time) ?? bins.at(-1);
    const bin = onShow(this.bins);
    if (!bin) return;
    for (const charts of this.ofChosen) charts.point(bin);
    const optimal = moment.frame?.series.routes_optimal ?? Number.NaN;
    this.panes.forEach((pane, index) => {
      const chart = this.specs[index];
      const { sums, seconds } = onShow(this.ownBins.get(chart) ?? []) ?? bin;
      const values = chart.by_class
        ? bin.classes.map((_, place) => valueOfClass(chart, bin, place))
        : [valueIn(chart, { sums: { ...sums, routes_optimal: optimal }, seconds })];
      pane.point(values);
    });
  }

  #gather() {
    const { store } = this.view;
    [this.bins, this.marks, this.isStale] = [binsOf(store), marksOf(store), false];
    this.ownBins = new Map(this.specs.map((chart) => [chart, binsFor(chart, this.bins)]));
    showMarks(byId("track-marks"), this.marks, store.span);
  }

  #plotAll() {
    this.#gather();
    for (const index of [...this.panes, ...this.ofChosen].keys()) this.#plot(index);
    this.turnsOwed = 0;
  }

  /** @param {number} index Past the run's charts come those of what is chosen. */
  #plot(index) {
    if (index >= this.panes.length)
      return this.ofChosen[index - this.panes.length].plot(this.bins, this.marks);
    const traces = this.#traces(this.specs[index]);
    this.panes[index].plot(traces, this.scales?.[index] ?? roomyRange(traces), this.marks);
  }

  /**
   * @param {ChartSpec} chart
   * @returns {import("./pane.js").Trace[]}
   */
  #traces(chart) {
    const { store, colours } = this.view;
    if (chart.by_class)
      return store.outline.classes.map((name, place) => {
        const colour = SERIES_COLOURS[place % SERIES_COLOURS.length];
        return stepsOf(this.bins, (bin) => valueOfClass(chart, bin, place), colour, name);
      });
    const reasons = chart.columns.flatMap((reason, index) => {
      const isShown = chart.columns.length > 1 && this.bins.some((bin) => bin.sums[reason]);
      const perSecond = (/** @type {Bin} */ bin) => bin.sums[reason] / bin.seconds;
      return isShown ? stepsOf(this.bins, perSecond, REASON_COLOURS[index], reason) : [];
    });
    if (reasons.length) return reasons;
    if (chart.per)
      return [stepsOf(this.ownBins.get(chart) ?? [], (bin) => valueIn(chart, bin), colours.route)];
    // A dip can last a few milliseconds, so a level is drawn from every frame at which it moves.
    const share = (/** @type {number} */ index) => store.frames[index]?.series[chart.columns[0]];
    const moves = store.frames.filter(
      (_, index) => share(index) !== share(index - 1) || share(index) !== share(index + 1),
    );
    const y = moves.map((frame) => chart.scale * frame.series[chart.columns[0]]);
    return [{ x: moves.map((frame) => frame.end), y, line: { shape: "hv", color: colours.route }, name: "" }];
  }
}
