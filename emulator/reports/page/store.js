// Everything known of the run. record/frames.py defines the parts of a frame.

/**
 * @typedef {{id: string, source: number, target: number, one_way: boolean, latency_ms: number,
 *   bandwidth: number | string, queue: number | string, loss: number, reverse_latency_ms: number | null,
 *   reverse_bandwidth: number | string | null, moves: boolean, is_terminal: boolean, discipline: string}} Link
 * @typedef {{at_s: number, kind: string, target: string | string[], action: string, outcome: string}} RunEvent
 * @typedef {{title: string, description: string, router: string, duration_s: number, keeps_routes: boolean,
 *   keeps_estimates: boolean, nodes: {name: string, relays: boolean}[], endpoints: number, in_orbit: boolean, by_metric: boolean,
 *   reads_every_next_hop: boolean, flows_followed: number,
 *   links: Link[], groups: string[], classes: string[], notes: string[], warnings: string[],
 *   flows: [number, number][], events: RunEvent[], sampling: number, starts_at: string | null,
 *   calendar_pace: number, flow_times: {start_s: number, stop_s: number | null, bps: number,
 *   tcp: string | null, ends_by_itself: boolean, traffic_class: number}[]}} Outline
 * @typedef {{positions: [number, number][], land: number[][], columns: Record<string, [string, string][]>,
 *   labels: string[], charts: ChartSpec[]}} Setup
 * @typedef {{title: string, meaning: string, unit: string,
 *   columns: string[], per: string | null, scale: number, by_class: boolean}} ChartSpec
 * @typedef {{state: string, speed: number | null, actual_speed: number, behind: boolean,
 *   events: [number, RunEvent][]}} Status
 * @typedef {{caption: string, warnings: string[], lines: [string, string[]][]}} Summary
 * @typedef {{start: number, end: number, parts: Record<string, string>}} PackedFrame
 * @typedef {{setup?: Setup, outline?: Outline, frames?: PackedFrame[], status?: Status, summary?: Summary,
 *   refused?: string}} Update
 * @typedef {Record<string, number>} Row
 */

const ZONE = /[-+][\d:]+$/;
const DAY_S = 86_400;
const SHORTEST_SPAN_S = 20;
const SHORTEST_PERIOD_S = 0.01;

/** @type {Record<string, (data: DataView, at: number) => number>} */
const READERS = {
  u1: (data, at) => data.getUint8(at),
  u2: (data, at) => data.getUint16(at, true),
  i4: (data, at) => data.getInt32(at, true),
  f4: (data, at) => data.getFloat32(at, true),
  f8: (data, at) => data.getFloat64(at, true),
};

/** @param {string} base64 */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** @param {string} base64 Of gzipped JSON. */
export function unpacked(base64) {
  return new Response(
    new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

export class Frame {
  /**
   * @param {PackedFrame} packed
   * @param {Setup["columns"]} columns
   */
  constructor({ start, end, parts }, columns) {
    this.start = start;
    this.end = end;
    this.columns = columns;
    this.parts = new Map(
      Object.entries(parts).map(([name, text]) => [name, new DataView(bytesOf(text).buffer)]),
    );
    this.series = this.rows("series")[0];
    this.classes = this.rows("classes");
    this.hops = this.rows("hops");
    this.drops = this.rows("drops");
  }

  /**
   * Calls back with each row's values in column order. The array is reused: a part can have a million rows.
   * @param {string} name
   * @param {(values: number[]) => void} visit
   */
  each(name, visit) {
    const data = this.parts.get(name);
    if (!data) return;
    const readers = this.columns[name].map(([, kind]) => READERS[kind]);
    const widths = this.columns[name].map(([, kind]) => Number(kind[1]));
    const values = widths.map(() => 0.5);
    for (let at = 0; at < data.byteLength; ) {
      for (let column = 0; column < widths.length; at += widths[column++])
        values[column] = readers[column](data, at);
      visit(values);
    }
  }

  /** @param {string} name */
  rows(name) {
    /** @type {Row[]} */
    const rows = [];
    this.each(name, (values) =>
      rows.push(Object.fromEntries(this.columns[name].map(([column], at) => [column, values[at]]))),
    );
    return rows;
  }
}

export class Store {
  /**
   * @param {Setup} setup
   * @param {Outline} outline
   */
  constructor(setup, outline) {
    this.setup = setup;
    this.outline = outline;
    /** @type {Frame[]} */
    this.frames = [];
    /** @type {number[]} By channel: the node that it leads to at the time on show. */
    this.targets = [];
  }

  get latest() {
    return this.frames.at(-1)?.end ?? 0;
  }

  /** Of the slider and the charts. It doubles as a long run goes on, so that its start is not squeezed. */
  get span() {
    const doublings = Math.max(0, Math.ceil(Math.log2(this.latest / SHORTEST_SPAN_S)));
    return Math.min(this.outline.duration_s, SHORTEST_SPAN_S * 2 ** doublings);
  }

  /** That a rate is taken over. What a cut destroys at one instant has no rate of its own. */
  get shortestPeriod() {
    return Math.min(SHORTEST_PERIOD_S, this.outline.duration_s / 240);
  }

  get playedSeconds() {
    return this.frames.reduce((played, { series }) => played - series.skipped_s, this.outline.duration_s);
  }

  /** @param {Update} update */
  take({ setup, outline, frames = [], status }) {
    if (setup) this.frames = [];
    if (outline) this.outline = outline;
    for (const link of this.outline.links.slice(this.targets.length / 2))
      this.targets.push(link.target, link.source);
    for (const [index, event] of status?.events ?? []) this.outline.events[index] = event;
    for (const packed of frames) {
      // The server may have merged frames that are here already with some that are not.
      while (this.latest > packed.start) this.frames.pop();
      this.frames.push(new Frame(packed, this.setup.columns));
    }
  }

  /**
   * The last frame that ends at or before this time.
   * @param {number} time
   */
  indexAt(time) {
    let [low, high] = [0, this.frames.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.frames[middle].end <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * On the calendar if the run has one, with the date only if the run lasts more than a day.
   * @param {number} time
   * @param {number} digits Of the fraction of a second.
   */
  when(time, digits = 3) {
    const { starts_at: start, calendar_pace: pace, duration_s: duration } = this.outline;
    if (!start) return `${time.toFixed(digits)} s`;
    // Read as UTC, so that it stays in the run's zone and not the browser's.
    const text = new Date(
      Date.parse(`${start.replace(ZONE, "")}Z`) + Math.round(1000 * time * pace),
    ).toISOString();
    return text.slice(duration * pace > DAY_S ? 5 : 11, digits ? 20 + digits : 19).replace("T", " ");
  }

  /**
   * As `when`, with no zeros at the end of the fraction.
   * @param {number} time
   */
  briefly(time) {
    return this.when(time).replace(/\.?0*( s)?$/, "$1");
  }

  /**
   * @param {RunEvent} event
   * @param {number} time Of one of its outages, if it has many.
   */
  titleOf(event, time = event.at_s) {
    return `${event.action} at ${this.briefly(time)}`;
  }

  /**
   * Its name, or as much of it as tells it from the others.
   * @param {number} node
   */
  label(node) {
    return this.setup.labels[node];
  }

  /** @param {number} node */
  name(node) {
    return this.outline.nodes[node].name;
  }

  /** @param {number} channel */
  sourceOf(channel) {
    return this.targetOf(channel ^ 1);
  }

  /** @param {number} channel */
  targetOf(channel) {
    return this.targets[channel];
  }

  /** @param {number} link */
  exitsOf(link) {
    return this.outline.links[link].one_way ? [2 * link] : [2 * link, 2 * link + 1];
  }
}
