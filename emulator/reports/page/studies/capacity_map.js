// The capacity page's map: each half of a link shows how full the direction that leaves that end is.

import { utilisation } from "../format.js";
import { Geometry } from "../map/geometry.js";
import { boxAround, placeLabels, placeOnLink } from "../map/labels.js";
import { drawEntries, useScale } from "../map/legend.js";
import { Pen } from "../map/pen.js";
import { readColours } from "../theme.js";

/** @typedef {import("../map/labels.js").Box & {way: number, text: string}} Figure */

const MOST_FIGURES = 25;
const [NODE_SIZE, PADDING] = [10, 2];
const FIGURE_FONT = "bold 11px system-ui, sans-serif";
export const FULL = 1.000001;

export class CapacityMap {
  /** @param {import("./capacity.js").Study} study */
  constructor(study) {
    this.study = study;
    this.geometry = new Geometry(study);
    /** @type {Float32Array} */
    this.levels = new Float32Array(study.bandwidths.length);
    /** @type {number[]} */
    this.deadNodes = [];
    this.marked = -1;
    /** @type {Figure[]} */
    this.figures = [];
    this.isDue = false;
  }

  /**
   * @param {Float32Array} levels By channel. NaN is down.
   * @param {number[]} deadNodes
   * @param {number} marked
   */
  show(levels, deadNodes, marked) {
    Object.assign(this, { levels, deadNodes, marked });
    this.invalidate();
  }

  fit() {
    this.geometry.fit();
    this.invalidate();
  }

  invalidate() {
    if (!this.isDue) requestAnimationFrame(() => this.#draw());
    this.isDue = true;
  }

  #draw() {
    const { geometry, levels } = this;
    const colours = readColours();
    const { links } = this.study.outline;
    const limit = this.study.limit * FULL;
    this.isDue = false;
    geometry.place(links.length);
    geometry.drawGround(new Pen("land", colours));
    const pen = new Pen("motion", colours, geometry.weight);
    if (this.marked >= 0) pen.selected(geometry.curves[2 * this.marked]);
    const ways = [...levels.keys()].filter((channel) => !(channel & 1 && links[channel >> 1].one_way));
    ways.sort((a, b) => (levels[a] || 0) - (levels[b] || 0));
    const reach = (/** @type {number} */ way) => (links[way >> 1].one_way ? 1 : 0.5);
    for (const way of ways) {
      const curve = geometry.curves[way];
      if (levels[way] > limit) pen.overloaded(curve, 0, reach(way));
      if (Number.isNaN(levels[way])) pen.dead(curve, false, 0, reach(way));
      else pen.working(curve, Math.min(1, levels[way]), 0, reach(way));
      if (reach(way) === 1) pen.arrow(curve, colours.faint, 0.72);
    }
    links.forEach(({ source, target }, link) => {
      const hasDeadEnd = this.deadNodes.includes(source) || this.deadNodes.includes(target);
      if (Number.isNaN(levels[2 * link]) && !hasDeadEnd) pen.badge(geometry.curves[2 * link], "down");
    });
    for (const [node, point] of geometry.nodes.entries()) pen.node(point, !this.deadNodes.includes(node));

    // The figures of the fullest links are placed first, and the nodes' names where there is room left.
    const figures = ways.slice(-MOST_FIGURES).reverse();
    const full = figures.filter(
      (way, rank) => levels[way] > (rank < 3 || ways.length <= MOST_FIGURES ? 0 : limit),
    );
    const names = new Pen("names", colours);
    const taken = geometry.nodes.map((point) => boxAround(point, NODE_SIZE, NODE_SIZE));
    for (const [link] of links.entries())
      if (Number.isNaN(levels[2 * link])) taken.push(boxAround(geometry.curves[2 * link].at(0.5), 16, 16));
    names.context.font = FIGURE_FONT;
    this.figures = full.flatMap((way) => {
      const text = utilisation(levels[way]);
      const others = geometry.curves.filter((_, other) => !(other & 1) && other >> 1 !== way >> 1);
      const width = names.context.measureText(text).width + 2 * PADDING;
      const box = placeOnLink(geometry.curves[way], others, width, taken);
      return box ? [{ way, text, ...box }] : [];
    });
    for (const figure of this.figures)
      drawFigure(names, figure, levels[figure.way] > limit ? colours.bad : colours.faint);
    const nameOf = (/** @type {number} */ node) => this.study.setup.labels[node];
    const order = [...geometry.nodes.keys()];
    const labels = placeLabels(geometry.nodes, order, nameOf, names.context, 6, [], this.figures);
    for (const { text, x, y } of labels) names.text(text, [x, y]);
    drawKey(new Pen("key", colours));
  }
}

/**
 * As a tag that its link runs into.
 * @param {Pen} pen
 * @param {Figure} figure
 * @param {string} colour
 */
function drawFigure(pen, { text, x, y, width, height }, colour) {
  pen.stroke(colour, 2, (path) => path.roundRect(x, y - height / 2, width, height, 3));
  pen.context.fillStyle = pen.colours.paper;
  pen.context.fill();
  pen.context.fillStyle = colour;
  pen.context.fillText(text, x + PADDING, y + 1);
}

/** @param {Pen} pen */
function drawKey(pen) {
  drawEntries(pen, [
    ["idle to full", (curve) => useScale(pen, curve)],
    ["overloaded", (curve) => pen.overloaded(curve), (curve) => pen.working(curve, 1)],
    ["down", (curve) => pen.dead(curve, false), (curve) => pen.badge(curve, "down")],
    ["failed node", (curve) => pen.node(curve.at(0.5), false)],
  ]);
}
