// Two futures side by side on one timeline. reports/run/branch_page.py writes what it is told.

import { byId, fill, find, make } from "../dom.js";
import { byName, number } from "../format.js";
import { showMarks } from "../marks.js";
import { warning } from "../panels/notes.js";
import { Store } from "../store.js";
import { readColours } from "../theme.js";
import { FutureCharts } from "./future_charts.js";

/**
 * @typedef {{at_s: number, until_s: number, changes: string}} Beginning
 * @typedef {{side: number, now_s: number, update: import("../store.js").Update}} Progress
 * @typedef {{verdict: string, warnings: string[], lines: [string, string[]][]}} Figures
 * @typedef {{begins?: Beginning, future?: Progress, figures?: Figures}} News
 */

const SPEEDS = [0.01, 0.1, 1, 10];
const LONGEST_PLAYBACK_WALL_S = 120;
const REPLOT_GAP_MS = 700;

/** A future's frame, and what is known of it. */
class Side {
  /**
   * @param {Element} figure
   * @param {string} shell
   */
  constructor(figure, shell) {
    const nonce = document.querySelector("script[nonce]") ?? {};
    const srcdoc = shell.replaceAll("@nonce@", Reflect.get(nonce, "nonce"));
    const title = `Map of the ${figure.querySelector("b")?.textContent?.toLowerCase()}`;
    this.frame = Object.assign(document.createElement("iframe"), { srcdoc, title });
    this.loaded = new Promise((done) => this.frame.addEventListener("load", done));
    this.router = figure.querySelector("span") ?? figure;
    this.now = 0;
    /** @type {Store | undefined} */
    this.store = undefined;
    figure.querySelector("iframe")?.remove();
    figure.append(this.frame);
  }

  /**
   * @param {Progress} progress
   * @param {import("../store.js").Setup} setup
   */
  take({ now_s: now, update }, setup) {
    const told = this.store ? update : { ...update, setup };
    this.now = now;
    if (update.outline) {
      this.store ??= new Store(setup, update.outline);
      fill(this.router, update.outline.router);
    }
    if (!this.store) return;
    this.store.take(told);
    // The slider and the charts span the whole run from the first.
    Object.defineProperty(this.store, "span", { value: this.store.outline.duration_s, configurable: true });
    this.loaded.then(() => this.post({ update: told }));
  }

  /** @param {object} message */
  post(message) {
    this.frame.contentWindow?.postMessage(message, "*");
  }
}

export class Futures {
  /**
   * @param {string} shell
   * @param {import("../store.js").Setup} setup
   */
  constructor(shell, setup) {
    this.shell = shell;
    this.setup = setup;
    this.colours = readColours();
    /** @type {Side[]} */
    this.sides = [];
    /** @type {Beginning | undefined} */
    this.beginning = undefined;
    /** @type {FutureCharts | undefined} */
    this.charts = undefined;
    /** @type {number[] | undefined} The route to show at first. */
    this.ends = undefined;
    this.time = this.drawnAt = this.plotAt = 0;
    this.playing = this.isStale = false;
    this.theme = document.documentElement.dataset.theme;
    this.scrubber = find("futures-scrubber", HTMLInputElement);
    this.speeds = find("futures-speed", HTMLSelectElement);
    this.lists = ["source", "destination"].map((end) => find(`futures-${end}`, HTMLSelectElement));
    this.scrubber.oninput = () => this.seek(this.scrubber.valueAsNumber);
    byId("futures-play").onclick = () => {
      this.playing = !this.playing;
      if (this.playing && this.time >= (this.beginning?.until_s ?? 0)) this.time = this.#start;
    };
    new ResizeObserver(() => {
      this.isStale = true;
    }).observe(byId("futures-charts"));
    this.clear();
    requestAnimationFrame((wall) => this.#draw(wall));
  }

  /** Loads the frames for the next branch. */
  clear() {
    this.sides = [...byId("futures-sides").children].map((figure) => new Side(figure, this.shell));
    this.beginning = this.charts = undefined;
    byId("futures").dataset.state = "rewinding";
    for (const part of ["figures", "warnings", "charts"]) fill(byId(`futures-${part}`));
  }

  /** @param {number} time */
  seek(time) {
    [this.time, this.playing] = [Math.max(0, Math.min(time, this.#latest)), false];
  }

  /** @param {News} news */
  hear({ begins, future, figures }) {
    if (begins) this.#begin(begins);
    if (!this.beginning) return;
    if (future) this.sides[future.side].take(future, this.setup);
    const stores = this.sides.flatMap(({ store }) => store ?? []);
    if (!this.charts && stores.length === 2) this.#showBoth(stores);
    this.isStale = true;
    if (figures) return showFigures(figures);
    const now = Math.min(...this.sides.map((side) => side.now));
    const [doing, goal] = this.charts
      ? ["Playing both futures. Their figures follow when they end", this.beginning.until_s]
      : ["Playing the past again", this.beginning.at_s];
    fill(byId("futures-verdict"), `${doing}: ${number(now)} of ${number(goal)} s…`);
  }

  get #latest() {
    return Math.min(...this.sides.map(({ store }) => store?.latest ?? 0));
  }

  /** A moment before the futures part. */
  get #start() {
    return Math.max(0, (this.beginning?.at_s ?? 0) - Number(this.speeds.value) / 2);
  }

  /** @param {Beginning} begins */
  #begin(begins) {
    this.beginning = begins;
    const needed = (begins.until_s - begins.at_s) / LONGEST_PLAYBACK_WALL_S;
    const speed = 10 ** Math.max(0, Math.ceil(Math.log10(needed)));
    fill(this.speeds, ...[...new Set([...SPEEDS, speed])].map((one) => new Option(`${one}×`, String(one))));
    this.speeds.value = String(speed);
    this.scrubber.max = String(begins.until_s);
    fill(
      byId("futures-changes"),
      `The branch begins at ${begins.at_s} s. What differs in it: `,
      make("strong", begins.changes),
    );
  }

  /** @param {Store[]} stores */
  #showBoth(stores) {
    const { nodes, endpoints, flows } = stores[0].outline;
    this.lists.forEach((list, end) => {
      const options = nodes.slice(0, endpoints).map(({ name }, node) => new Option(name, String(node)));
      options.sort((a, b) => byName(a.text, b.text));
      list.replaceChildren(new Option(end ? "nobody" : "everyone", "-1"), ...options);
      list.value = String((this.ends ?? flows[0])?.[end] ?? -1);
    });
    byId("futures").dataset.state = "playing";
    this.charts = new FutureCharts(this, stores);
    // The maps come first.
    this.plotAt = performance.now() + REPLOT_GAP_MS / 2;
    this.time = this.#start;
    this.playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  /** @param {number} wall In ms. */
  #draw(wall) {
    requestAnimationFrame((next) => this.#draw(next));
    const [elapsed, pace] = [Math.min(wall - this.drawnAt, 250) / 1000, Number(this.speeds.value)];
    this.drawnAt = wall;
    const { charts, beginning } = this;
    if (!charts || !beginning) return;
    if (this.playing) this.time = Math.min(this.time + elapsed * pace, this.#latest);
    this.playing &&= this.time < beginning.until_s;
    const { theme } = document.documentElement.dataset;
    if (theme !== this.theme) {
      [this.theme, this.colours, this.isStale] = [theme, readColours(), true];
    }
    const cue = { time: this.time, pace, theme, ends: this.lists.map((list) => Number(list.value)) };
    for (const side of this.sides) side.post({ cue });
    this.scrubber.value = String(this.time);
    fill(byId("futures-play"), this.playing ? "Pause" : "Play");
    fill(byId("futures-clock"), charts.stores[0].when(this.time));
    if (this.isStale && wall >= this.plotAt) {
      const marks = [{ at: beginning.at_s, until: beginning.at_s, title: "The branch begins" }];
      showMarks(byId("futures-marks"), marks, beginning.until_s);
      charts.plot(marks);
      [this.isStale, this.plotAt] = [false, wall + REPLOT_GAP_MS];
    }
    charts.point();
  }
}

/** @param {Figures} figures */
function showFigures({ verdict, warnings, lines: [[, names], ...lines] }) {
  const head = make("tr", make("td"), make("th.of-original", names[0]), make("th.of-branch", names[1]));
  const rows = lines.map(([label, cells]) => {
    if (!cells.length) return make("tr", Object.assign(make("th.heading", label), { colSpan: 3 }));
    const name = make("th", label.trim());
    name.style.paddingLeft = `${label.search(/\S/) / 3}em`;
    return make(cells[0] === cells[1] ? "tr" : "tr.differs", name, ...cells.map((text) => make("td", text)));
  });
  fill(byId("futures-verdict"), verdict);
  fill(byId("futures-warnings"), ...warnings.map(warning));
  const key = make("caption.faint", "The shaded lines differ between the two futures.");
  fill(byId("futures-figures"), make("table", key, make("thead", head), make("tbody", ...rows)));
  byId("futures").dataset.state = "done";
}
