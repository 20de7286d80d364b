// Node labels that do not collide: each takes the first free place round its node, or waits for a closer zoom.

/** @typedef {import("./geometry.js").Point} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Box From the middle of its left side. */

const HEIGHT = 14;
const CELL = 3;
const [NODE, LABEL] = [1, 2];

/**
 * @param {Point[]} nodes
 * @param {number[]} order The most deserving first.
 * @param {(node: number) => string} nameOf
 * @param {CanvasRenderingContext2D} context
 * @param {number} radius Of a node.
 * @param {number[]} urgent Nodes whose labels may cover other nodes, though not other labels.
 * @param {Box[]} obstacles
 */
export function placeLabels(nodes, order, nameOf, context, radius, urgent, obstacles) {
  const [columns, rows] = [context.canvas.clientWidth, context.canvas.clientHeight].map((side) =>
    Math.ceil(side / CELL),
  );
  const taken = new Uint8Array(columns * rows);
  /** @type {(left: number, top: number, width: number, height: number) => number[]} -1 is off the canvas. */
  const cells = (left, top, width, height) => {
    const found = [];
    for (let row = Math.floor(top / CELL); row * CELL < top + height; row++) {
      for (let column = Math.floor(left / CELL); column * CELL < left + width; column++) {
        found.push(row < 0 || column < 0 || row >= rows || column >= columns ? -1 : row * columns + column);
      }
    }
    return found;
  };
  for (const [x, y] of order.map((node) => nodes[node])) {
    for (const cell of cells(x - radius, y - radius, 2 * radius, 2 * radius)) taken[cell] = NODE;
  }
  for (const { x, y, width, height } of obstacles)
    for (const cell of cells(x, y - height / 2, width, height)) taken[cell] = LABEL;

  context.font = "12px system-ui, sans-serif";
  const labels = [];
  for (const node of order) {
    const [x, y] = nodes[node];
    if (!(x >= 0 && y >= 0 && x <= columns * CELL && y <= rows * CELL)) continue;
    const text = nameOf(node);
    const { width } = context.measureText(text);
    const [gap, rise] = [radius + CELL, radius + CELL + HEIGHT / 2];
    const places = [
      [gap, 0],
      [-gap - width, 0],
      [-width / 2, -rise],
      [-width / 2, rise],
      [gap, -rise],
      [-gap - width, rise],
    ];
    for (const [dx, dy] of places) {
      const box = cells(x + dx, y + dy - HEIGHT / 2, width, HEIGHT);
      if (box.some((cell) => cell < 0 || taken[cell] > (urgent.includes(node) ? NODE : 0))) continue;
      for (const cell of box) taken[cell] = LABEL;
      labels.push({ node, text, x: x + dx, y: y + dy, width, height: HEIGHT });
      break;
    }
  }
  return labels;
}

/** @type {(centre: Point, width: number, height: number) => Box} */
export const boxAround = ([x, y], width, height) => ({ x: x - width / 2, y, width, height });

/**
 * The centre of some text beside a link, clear of the link and of all that is taken. It is then taken too.
 * @param {import("./geometry.js").Curve} curve
 * @param {number} width
 * @param {Box[]} taken
 */
export function freePlace(curve, width, taken) {
  const clear = 4 + (Math.abs(Math.sin(curve.angle)) * width + Math.abs(Math.cos(curve.angle)) * HEIGHT) / 2;
  const places = [0.28, 0.4, 0.5].flatMap((along) => [-clear, clear].map((aside) => curve.at(along, aside)));
  const place = places.find((one) => isFree(one, width, taken));
  if (place) taken.push(boxAround(place, width, HEIGHT));
  return place;
}

/**
 * A box on the first half of a link, clear of all that is taken, and of other links if it can be. It is then
 * taken too. There is none where it could be read as another link's.
 * @param {import("./geometry.js").Curve} curve
 * @param {import("./geometry.js").Curve[]} others
 * @param {number} width
 * @param {Box[]} taken
 */
export function placeOnLink(curve, others, width, taken) {
  const places = [0.3, 0.35, 0.25, 0.4, 0.2, 0.45, 0.49].map((along) => curve.at(along));
  const free = places.filter((one) => isFree(one, width, taken));
  const isClear = (/** @type {Point} */ point) => others.every((one) => one.distanceTo(point) > HEIGHT / 2);
  const reach = (width - HEIGHT) / 2;
  const place =
    free.find(([x, y]) => [-reach, 0, reach].every((aside) => isClear([x + aside, y]))) ?? free.find(isClear);
  if (!place) return;
  taken.push(boxAround(place, width, HEIGHT));
  return taken.at(-1);
}

/** @type {(centre: Point, width: number, taken: Box[]) => boolean} */
const isFree = ([x, y], width, taken) =>
  taken.every(
    (one) =>
      2 * Math.abs(one.y - y) >= one.height + HEIGHT ||
      x + width / 2 <= one.x ||
      x - width / 2 >= one.x + one.width,
  );
