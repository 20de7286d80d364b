// The charts that have a curve for each of two futures.

import { binsFor, binsOf, stepsOf } from "../charts/bins.js";
import { valueIn } from "../charts/charts.js";
import { Pane, roomyRange } from "../charts/pane.js";
import { byId } from "../dom.js";

const TITLES = ["Drops", "Delay", "Throughput"];

export class FutureCharts {
  /**
   * @param {import("./futures.js").Futures} futures
   * @param {import("../store.js").Store[]} stores
   */
  constructor(futures, stores) {
    this.futures = futures;
    this.stores = stores;
    this.specs = TITLES.flatMap((title) => futures.setup.charts.find((chart) => chart.title === title) ?? []);
    // A pane needs only the time, the colours and one store of a view.
    const view = /** @type {import("../view.js").View} */ (
      /** @type {unknown} */ ({
        store: stores[0],
        transport: futures,
        get colours() {
          return futures.colours;
        },
      })
    );
    byId("futures-charts").replaceChildren();
    this.panes = this.specs.map((chart) => new Pane(view, byId("futures-charts"), chart));
    /** @type {import("../charts/bins.js").Bin[][][]} By chart, then future. */
    this.bins = [];
  }

  /** @param {import("../marks.js").Mark[]} marks */
  plot(marks) {
    const { faint, route } = this.futures.colours;
    const both = this.stores.map((store) => binsOf(store));
    this.bins = this.specs.map((chart) => both.map((bins) => binsFor(chart, bins)));
    this.specs.forEach((chart, index) => {
      const [original, branch] = this.bins[index].map((bins, side) =>
        stepsOf(bins, (bin) => valueIn(chart, bin), side ? route : faint),
      );
      // Wider and beneath, so that it shows where the two are the same.
      Object.assign(original.line, { width: 3.5, color: `${faint}80` });
      this.panes[index].plot([original, branch], roomyRange([original, branch]), marks);
    });
  }

  point() {
    this.panes.forEach((pane, index) => {
      const both = this.bins[index] ?? [];
      const onShow = both.flatMap((bins) => bins.find(({ end }) => end >= this.futures.time) ?? []);
      const values = onShow.length === 2 ? onShow.map((bin) => valueIn(this.specs[index], bin)) : [];
      pane.point(values, ([original, branch]) => `original ${original}, branch ${branch}`);
    });
  }
}
