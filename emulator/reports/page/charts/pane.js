// One chart over the run's time. plotly draws the curves; the cursor and the marks lie on top.

import { fill, make, swatch } from "../dom.js";
import { number, rates } from "../format.js";
import { showMarks } from "../marks.js";

/**
 * @typedef {{x: number[], y: number[], line: {color?: string, shape?: string, dash?: string}, name: string}} Trace
 * @typedef {[number, number]} Range
 */

/** @type {{react: (element: HTMLElement, traces: object[], layout: object, config: object) => void}} */
const Plotly = Reflect.get(window, "Plotly");

const MEGA = 1e6;

export class Pane {
  /**
   * @param {import("../view.js").View} view
   * @param {HTMLElement} holder
   * @param {{title: string, unit: string, meaning: string, aside?: string}} about
   */
  constructor(view, holder, { title, unit, meaning, aside = "" }) {
    this.view = view;
    this.aside = aside;
    this.unit = /^\w/.test(unit) ? ` ${unit}` : unit;
    // A rate is shown in bit/s, so that "14G" on the axis goes with a reading of "14 Gbit/s".
    this.isRate = unit === "Mbit/s";
    this.curves = make("div.plot");
    this.marks = make("div.over-plot");
    this.cursor = make("div.cursor");
    this.reading = make("span");
    this.key = make("div.curve-names");
    const body = make("div.chart", this.curves, this.marks, make("div.over-plot", this.cursor));
    const heading = Object.assign(make("h3", make("span.faint", title), this.reading), { title: meaning });
    this.box = holder.appendChild(make("div", heading, body, this.key));
    body.onclick = ({ clientX }) => {
      const { left, width } = this.marks.getBoundingClientRect();
      view.transport.seek(((clientX - left) / width) * view.store.span);
    };
  }

  /**
   * @param {number[]} values At the time on show.
   * @param {(figures: string[]) => string} [joined]
   */
  point(values, joined = (figures) => figures.join(" / ")) {
    const { figures, unit } = this.isRate
      ? rates(values.map((value) => MEGA * value))
      : { figures: values.map(number), unit: this.unit };
    this.cursor.style.left = `${(100 * this.view.transport.time) / this.view.store.span}%`;
    fill(this.reading, values.length ? joined(figures) + unit : "");
  }

  /**
   * @param {Trace[]} traces Those with names are listed in a key.
   * @param {Range} range
   * @param {import("../marks.js").Mark[]} marks
   */
  plot(traces, range, marks) {
    const { colours, store } = this.view;
    const isDated = !!store.outline.starts_at;
    const tickvals = [0.125, 0.5, 0.875].map((share) => share * store.span);
    const isLong = store.span * store.outline.calendar_pace >= 600;
    const ticktext = tickvals.map((time) => store.when(time, 0).slice(0, isLong ? -3 : undefined));
    const ticks = isDated ? { tickvals, ticktext } : { nticks: 4, ticksuffix: " s" };
    const scaled = (/** @type {number[]} */ values) => values.map((one) => (this.isRate ? MEGA * one : one));
    const height = this.isRate ? "%{y:.3~s}bit/s" : `%{y:.3~r}${this.unit}`;
    const lines = traces.map(({ x, y, line }) => ({
      x,
      y: scaled(y),
      line: { width: 1.5, ...line },
      mode: "lines",
      ...(isDated && { text: x.map((time) => store.when(time)) }),
      hovertemplate: `${height} at ${isDated ? "%{text}" : "%{x:.3f} s"}<extra></extra>`,
    }));
    const axis = { fixedrange: true, automargin: false, zeroline: false, gridcolor: colours.rule };
    const layout = {
      width: this.curves.clientWidth,
      height: this.curves.clientHeight,
      margin: { t: 6, r: 8, b: 20, l: 36 },
      font: { size: 10, color: colours.faint, family: "system-ui, sans-serif" },
      paper_bgcolor: colours.paper,
      plot_bgcolor: colours.paper,
      showlegend: false,
      xaxis: { ...axis, range: [0, store.span], showgrid: false, tickangle: 0, ...ticks },
      yaxis: { ...axis, nticks: 4, range: scaled(range), exponentformat: "SI" },
    };
    Plotly.react(this.curves, lines, layout, { displayModeBar: false });
    showMarks(this.marks, marks, store.span);
    const entries = traces.flatMap(({ name, line }) =>
      name ? make("span", swatch(line.color ?? ""), name) : [],
    );
    fill(this.key, ...entries, ...(this.aside ? [make("span", this.aside)] : []));
  }
}

/**
 * Close round the data, so that a reroute shows, but never so close that noise looks like one.
 * @param {Trace[]} traces
 * @returns {Range}
 */
export function roomyRange(traces) {
  const finite = traces.flatMap((trace) => trace.y).filter(Number.isFinite);
  const most = Math.max(0, ...finite) || 1;
  return [Math.min(...finite, 0.8 * most) - 0.03 * most, 1.06 * most];
}
