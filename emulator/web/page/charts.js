// The charts. plotly draws the curves; the cursor and the event marks lie on top, as they change more often.

import { byId, fill, make } from "./dom.js";
import { action, number, rate } from "./format.js";

/**
 * @typedef {{end: number, seconds: number, sums: import("./store.js").Row}} Bin
 * @typedef {import("./store.js").ChartSpec & {value: (bin: Bin) => number}} Chart
 */

/** @type {{react: (element: HTMLElement, traces: object[], layout: object, config: object) => void}} */
const Plotly = Reflect.get(window, "Plotly");

const BINS = 120;
const SHORTEST_SPAN_S = 20;
const MOST_MARKS = 100;
const REDRAW_GAP_MS = 200;
const REASON_COLOURS = ["#cc79a7", "#e69f00", "#d55e00", "#0072b2", "#56b4e9", "#009e73"];

export class Charts {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    /** @type {Chart[]} */
    const charts = view.store.setup.charts.map(({ title, unit, columns, per, scale }) => ({
      title,
      columns,
      per,
      scale,
      unit: /^\w/.test(unit) ? ` ${unit}` : unit,
      value: ({ sums, seconds }) =>
        (scale * columns.reduce((all, column) => all + sums[column], 0)) /
        (per === "second" ? seconds : per ? sums[per] : 1),
    }));
    this.key = make("div.over-plot.reasons");
    this.panes = charts.map((chart) => {
      const [plot, marks, cursor, reading] = ["div.plot", "div.over-plot", "div.cursor", "span"].map((tag) =>
        make(tag),
      );
      const body = make("div.chart", plot, marks, make("div.over-plot", cursor));
      byId("charts").append(make("div", make("h3", make("span.faint", chart.title), reading), body));
      if (chart.columns.length > 1) body.append(this.key);
      body.onclick = ({ clientX }) => {
        const { left, width } = marks.getBoundingClientRect();
        view.transport.seek(((clientX - left) / width) * this.span);
      };
      return { chart, plot, marks, cursor, reading, isStale: true };
    });
    /** @type {Bin[]} */
    this.bins = [];
    this.isStale = true;
    this.drawnAt = -Infinity;
    this.turn = 0;
    this.span = view.store.outline.duration_s;
    new ResizeObserver(() => this.invalidate()).observe(byId("charts"));
  }

  invalidate() {
    this.isStale = true;
    for (const pane of this.panes) pane.isStale = true;
  }

  /** @param {number} wall In ms. */
  draw(wall) {
    const { transport, moment } = this.view;
    // One chart at a time, so that the map keeps its frame rate.
    if (
      wall - this.drawnAt > (transport.isMoving && this.turn > this.panes.length ? REDRAW_GAP_MS : 0) &&
      this.panes.some((pane) => pane.isStale)
    ) {
      if (this.isStale) this.#gather();
      const pane = this.panes[this.turn++ % this.panes.length];
      this.#plot(pane.chart, pane.plot);
      [pane.isStale, this.drawnAt] = [false, wall];
    }
    const bin = this.bins.find(({ end }) => end >= transport.time) ?? this.bins.at(-1);
    const now = bin && {
      ...bin,
      sums: { ...bin.sums, routes_optimal: moment.frame?.series.routes_optimal ?? Number.NaN },
    };
    for (const { chart, cursor, reading } of this.panes) {
      cursor.style.left = `${(100 * transport.time) / this.span}%`;
      const value = now ? chart.value(now) : Number.NaN;
      const isRate = chart.unit === " Mbit/s" && value >= 1000;
      if (now) fill(reading, isRate ? rate(1e6 * value) : number(value) + chart.unit);
    }
  }

  /** Frames are short just after a fault, so they are gathered into bins of about one width. */
  #gather() {
    const { frames, outline, latest } = this.view.store;
    // The axis doubles as a long run goes on, so that its start is not squeezed into a corner.
    this.span = Math.min(
      outline.duration_s,
      SHORTEST_SPAN_S * 2 ** Math.max(0, Math.ceil(Math.log2(latest / SHORTEST_SPAN_S))),
    );
    const width = (0.99 * Math.min(this.span, 4 * latest)) / BINS;
    this.bins = [];
    for (const { start, end, series } of frames) {
      const last = this.bins.at(-1);
      // A short outage must not be spread over the hours of skipped time that follow it.
      const standsAlone = end - start >= width && last?.sums.skipped_s;
      if (last && !standsAlone && (last.seconds < width || latest - start < width / 2)) {
        for (const column in series) last.sums[column] += series[column];
        [last.end, last.seconds] = [end, last.seconds + end - start];
      } else this.bins.push({ end, seconds: end - start, sums: { ...series } });
    }
    const every = Math.ceil(outline.events.length / MOST_MARKS);
    for (const holder of [byId("track-marks"), ...this.panes.map((pane) => pane.marks)]) {
      const span = holder.id ? outline.duration_s : this.span;
      const marks = outline.events
        .filter(({ at_s }, index) => index % every === 0 && at_s <= span)
        .map((event) => {
          const mark = Object.assign(make("div.mark"), { title: action(event) });
          mark.style.left = `${(100 * event.at_s) / span}%`;
          return mark;
        });
      fill(holder, ...marks);
    }
    this.isStale = false;
  }

  /** @param {Chart} chart */
  #traces(chart) {
    const { store, colours } = this.view;
    /** @type {(value: (bin: Bin) => number, line: object, name?: string) => object} */
    const binned = (value, line, name = "") => ({
      x: [0, ...this.bins.map((bin) => bin.end)],
      y: [...this.bins.slice(0, 1), ...this.bins].map(value),
      line: { width: 1.5, shape: "vh", ...line },
      name,
    });
    if (chart.columns.length > 1) {
      const seen = [...chart.columns.entries()].filter(([, reason]) =>
        this.bins.some((bin) => bin.sums[reason]),
      );
      const traces = seen.map(([index, reason]) =>
        binned((bin) => bin.sums[reason] / bin.seconds, { color: REASON_COLOURS[index] }, reason),
      );
      const entries = seen.map(([index, reason]) => {
        const swatch = make("span", " ■");
        swatch.style.color = REASON_COLOURS[index];
        return make("div", make("span", reason), swatch);
      });
      fill(this.key, ...entries);
      if (traces.length) return traces;
    }
    if (chart.per) return [binned(chart.value, { color: colours.route })];
    // A dip can last a few milliseconds, so a level is drawn from every frame at which it moves.
    const share = (/** @type {number} */ index) => store.frames[index]?.series[chart.columns[0]];
    const moves = store.frames.filter(
      (_, index) => share(index) !== share(index - 1) || share(index) !== share(index + 1),
    );
    const line = { width: 1.5, shape: "hv", color: colours.route };
    return [
      {
        x: moves.map((frame) => frame.end),
        y: moves.map((frame) => chart.scale * frame.series[chart.columns[0]]),
        line,
        name: "",
      },
    ];
  }

  /**
   * @param {Chart} chart
   * @param {HTMLElement} element
   */
  #plot(chart, element) {
    const { colours, store } = this.view;
    const isDated = !!store.outline.starts_at;
    const tickvals = [0.125, 0.5, 0.875].map((share) => share * this.span);
    const isLong = this.span * store.outline.calendar_pace >= 600;
    const ticktext = tickvals.map((time) => store.when(time, 0).slice(0, isLong ? -3 : undefined));
    const ticks = isDated ? { tickvals, ticktext, tickangle: 0 } : { nticks: 5, ticksuffix: " s" };
    const traces = this.#traces(chart).map((trace) => ({
      ...trace,
      mode: "lines",
      ...(isDated && { text: Reflect.get(trace, "x").map((/** @type {number} */ time) => store.when(time)) }),
      hovertemplate: `%{y:.3~r}${chart.unit} at ${isDated ? "%{text}" : "%{x:.3f} s"}`,
    }));
    const axis = { fixedrange: true, automargin: false, zeroline: false, gridcolor: colours.rule };
    const layout = {
      width: element.clientWidth,
      height: element.clientHeight,
      margin: { t: 6, r: 8, b: 20, l: 36 },
      font: { size: 10, color: colours.faint, family: "system-ui, sans-serif" },
      paper_bgcolor: colours.paper,
      plot_bgcolor: colours.paper,
      showlegend: false,
      xaxis: { ...axis, range: [0, this.span], showgrid: false, ...ticks },
      yaxis: { ...axis, nticks: 4, range: roomyRange(traces.flatMap((trace) => Reflect.get(trace, "y"))) },
    };
    Plotly.react(element, traces, layout, { displayModeBar: false });
  }
}

/**
 * Close round the data, so that a reroute shows, but never so close that noise looks like one.
 * @param {number[]} values
 */
function roomyRange(values) {
  const finite = values.filter(Number.isFinite);
  const most = Math.max(0, ...finite) || 1;
  return [Math.min(...finite, 0.8 * most) - 0.03 * most, 1.06 * most];
}
