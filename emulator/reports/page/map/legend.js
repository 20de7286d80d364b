// The map's key, drawn with the map's own pen.

import { Curve } from "./geometry.js";
import { Pen } from "./pen.js";

/**
 * @param {import("../theme.js").Colours} colours
 * @param {boolean} hasCapacity Whether use is a share of bandwidth, or of the busiest link's traffic.
 */
export function drawKey(colours, hasCapacity) {
  const pen = new Pen("key", colours);
  drawEntries(pen, [
    [hasCapacity ? "idle to full" : "idle to busiest", (curve) => useScale(pen, curve)],
    ["price of a full link", (curve) => pen.price(8, curve.at(0.5))],
    ["learned route", (curve) => pen.learned(curve, 1)],
    ["best route", (curve) => pen.best(new Curve(curve.at(0, -10), curve.at(1, -10)))],
    ["down", (curve) => pen.dead(curve, false), (curve) => pen.badge(curve, "down")],
    ["down, no signal", (curve) => pen.dead(curve, true), (curve) => pen.badge(curve, "silent")],
    [
      "down one way",
      (curve) => pen.working(curve, 0, 0, 0.5),
      (curve) => pen.dead(curve, false, 0.5),
      (curve) => pen.badge(curve, "one-way"),
    ],
    ["degraded", (curve) => pen.working(curve, 0), (curve) => pen.badge(curve, "degraded")],
    ["drained", (curve) => pen.working(curve, 0), (curve) => pen.badge(curve, "drained")],
    ["one-way link", (curve) => pen.working(curve, 0), (curve) => pen.arrow(curve, colours.faint)],
    ["crashed node", (curve) => pen.node(curve.at(0.5), false)],
    ["packet, drop", (curve) => pen.packet(curve.at(0.2)), (curve) => pen.drop(curve.at(0.75), 0)],
  ]);
}

/**
 * @param {Pen} pen
 * @param {Curve} curve
 */
export function useScale(pen, curve) {
  for (let step = 0; step < 6; step++) pen.working(curve, step / 5, step / 6, (step + 1) / 6);
}

/**
 * @param {Pen} pen
 * @param {[string, ...((curve: Curve) => void)[]][]} entries Each one's label, and the strokes of its sample.
 */
export function drawEntries(pen, entries) {
  entries.forEach(([label, ...strokes], row) => {
    const y = 12 + 21.5 * row;
    for (const draw of strokes) draw(new Curve([0, y], [46, y]));
    pen.text(label, [54, y]);
  });
}
