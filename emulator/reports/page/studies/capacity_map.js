// The capacity page's map: each half of a link shows how full the direction that leaves that end is.

import { utilisation } from "../format.js";
import { Geometry } from "../map/geometry.js";
import { placeLabels } from "../map/labels.js";
import { drawEntries, useScale } from "../map/legend.js";
import { Pen } from "../map/pen.js";
import { readColours } from "../theme.js";

const MOST_FIGURES = 25;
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
      if (levels[way] > FULL) pen.overloaded(curve, 0, reach(way));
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
      (way, rank) => levels[way] > (rank < 3 || ways.length <= MOST_FIGURES ? 0 : FULL),
    );
    const points = [...full.map((way) => geometry.curves[way].at(0.3)), ...geometry.nodes];
    const texts = [...full.map((way) => utilisation(levels[way])), ...this.study.setup.labels];
    const names = new Pen("names", colours);
    const labels = placeLabels(points, [...points.keys()], (index) => texts[index], names.context, 6, []);
    for (const { text, x, y, node } of labels) {
      const isOver = node < full.length && levels[full[node]] > FULL;
      if (isOver) names.text(text, [x, y], colours.bad, "bold 12px system-ui, sans-serif");
      else names.text(text, [x, y], node < full.length ? colours.faint : colours.ink);
    }
    drawKey(new Pen("key", colours));
  }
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
