// A story as a diagram: a lane for each node, with time from left to right.

import { isHarm, lostTo, spanText } from "./story_part.js";

/** @typedef {import("./story_part.js").StoryPart} StoryPart */

export const MOST_LANES = 60;
const [RIGHT, AXIS, LETTER] = [14, 20, 7.4];
const [LANE, NARROW_LANE, MOST_WIDE_LANES] = [24, 17, 9];

/**
 * @param {string} tag With classes after dots.
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

/**
 * Of the two sides of a partition, only the smaller has lanes for it.
 * @param {import("./story_part.js").Entry} entry
 */
export const nodesOf = ({ kind, node, nodes = [], destinations = [] }) =>
  node !== undefined ? [node] : kind === "no path" && nodes.length > destinations.length ? [] : nodes;

export class Lanes {
  /**
   * @param {StoryPart} part
   * @param {number} width In pixels.
   * @param {(name: string) => string} labelOf
   */
  constructor(part, width, labelOf) {
    this.part = part;
    this.width = width;
    const { entries } = part;
    const costly = entries.filter(lostTo);
    const named = [...costly, ...entries].flatMap(nodesOf);
    this.all = [...new Set([...named, ...entries.flatMap(({ from, to }) => (from && to ? [from, to] : []))])];
    this.names = this.all.slice(0, MOST_LANES);
    const room = Math.floor(width / 4 / LETTER);
    this.labels = this.names
      .map(labelOf)
      .map((text) => (text.length > room ? `${text.slice(0, room - 1)}…` : text));
    this.left = 18 + LETTER * Math.max(1, ...this.labels.map((text) => text.length));
  }

  /** @param {number} time */
  x(time) {
    return this.left + this.part.shareAt(time) * (this.width - this.left - RIGHT);
  }

  /** @param {number} x */
  shareAt(x) {
    return Math.max(0, Math.min(1, (x - this.left) / (this.width - this.left - RIGHT)));
  }

  /** Its marks are at times when something happened, the more telling first. */
  axis() {
    const { start, end, entries, times, waits } = this.part;
    const ranked = ["change", "notice", "route"].flatMap((kind) =>
      entries.filter((one) => one.kind === kind),
    );
    const afterWaits = waits.map((wait) => times[wait + 1]);
    /** @type {number[][]} */
    const taken = [];
    const marks = [start, ...afterWaits, end, ...ranked.map((one) => one.at_s), ...times].flatMap((time) => {
      const [x, text] = [this.x(time), spanText(time - start)];
      const reach = (LETTER * text.length) / 2;
      const middle = Math.max(reach, Math.min(x, this.width - reach));
      if (taken.some(([other, its]) => Math.abs(other - middle) < reach + its + 8)) return [];
      taken.push([middle, reach]);
      return [shape("text.tick", { x: middle, y: 12 }, text), shape("path.notch", { d: `M${x} 15V${AXIS}` })];
    });
    return this.#picture(AXIS, marks);
  }

  /**
   * With a view box, so that it can shrink to fit paper.
   * @param {number} height
   * @param {Element[]} shapes
   */
  #picture(height, shapes) {
    return shape("svg", { width: this.width, height, viewBox: `0 0 ${this.width} ${height}` }, ...shapes);
  }

  diagram() {
    const { entries, times, waits } = this.part;
    const gap = this.names.length > MOST_WIDE_LANES ? NARROW_LANE : LANE;
    const height = gap * this.names.length + 4;
    const lanes = new Map(this.names.map((name, lane) => [name, 2 + gap * (lane + 0.5)]));
    const heardAt = new Set(entries.map((one) => one.kind === "notice" && `${one.at_s} ${one.node}`));
    const ground = this.labels.flatMap((label, lane) => {
      const y = 2 + gap * (lane + 0.5);
      return [
        shape("text.name", { x: 0, y }, label),
        shape("path.lane", { d: `M${this.left} ${y}H${this.width - RIGHT}` }),
      ];
    });
    const bands = waits.map((wait) => {
      const [from, to] = [this.x(times[wait]), this.x(times[wait + 1])];
      const title = shape(
        "title",
        {},
        `${spanText(times[wait + 1] - times[wait])} in which nothing new happens`,
      );
      const zigzag = `M${(from + to) / 2 - 3} 0${"l6 6l-6 6".repeat(Math.ceil(height / 12))}`;
      return shape("path.wait", { d: zigzag }, title);
    });
    /** @type {Record<string, Element[]>} From the back to the front. */
    const layers = {
      "no path": [],
      stopgap: [],
      "black hole": [],
      loop: [],
      change: [],
      message: [],
      notice: [],
      cost: [],
      route: [],
    };
    for (const entry of entries) {
      const [x, until] = [this.x(entry.at_s), this.x(entry.until_s ?? Infinity)];
      /** @type {(tag: string, attributes: Record<string, string | number>) => unknown} */
      const add = (tag, attributes) =>
        layers[entry.kind].push(shape(tag, attributes, shape("title", {}, entry.text)));
      const [from, to] = [entry.from, entry.to].map((name) => lanes.get(name ?? ""));
      if (entry.kind === "change") add("path.change", { d: `M${x} 0V${height}` });
      if (entry.kind === "message" && from && to && (entry.until_s ?? 0) <= this.part.end + 1e-10) {
        const isFirst = heardAt.has(`${entry.until_s} ${entry.to}`);
        add(isFirst ? "path.message.first" : "path.message", { d: `M${x} ${from}L${until} ${to}` });
      }
      for (const y of nodesOf(entry).flatMap((name) => lanes.get(name) ?? [])) {
        if (entry.kind === "notice") add("circle.notice", { cx: x, cy: y, r: gap / 3.4 + 0.5 });
        else if (entry.kind === "route" || entry.kind === "cost")
          add(`path.${entry.kind}`, { d: `M${x} ${y - 4.5}l4.5 4.5l-4.5 4.5l-4.5 -4.5z` });
        else {
          const tall = entry.kind === "loop" ? gap / 2.4 : isHarm(entry) ? gap - 5 : 5;
          const kind = entry.kind.replace(" ", "-");
          add(`rect.${kind}`, { x, y: y - tall / 2, width: Math.max(until - x, 2), height: tall, rx: 2 });
        }
      }
    }
    const { "no path": apart, stopgap, "black hole": holes, loop, ...front } = layers;
    const marks = [apart, stopgap, holes, loop, bands, ...Object.values(front)].map((some) =>
      shape("g", {}, ...some),
    );
    return this.#picture(height, [...ground, ...marks]);
  }
}
