// Moving about the map and choosing things on it, by pointer or keyboard.

import { byId } from "../dom.js";
import { ROOM_FOR_KEY } from "./geometry.js";

const DRAG_PIXELS = 4;
const KEY_PAN = 60;
const KEY_ZOOM = 1.4;

/**
 * @param {{geometry: import("./geometry.js").Geometry, fit: () => void, invalidate: () => void}} map
 * @param {(selected: import("../view.js").Selected) => void} select
 * @param {Record<string, () => void>} moreKeys A double click does what `f` does.
 */
export function attachGestures(map, select, moreKeys) {
  const { geometry } = map;
  const [box, surface] = [byId("map"), byId("motion")];
  /** @type {(dx: number, dy: number) => void} */
  const pan = (dx, dy) => {
    geometry.pan(dx, dy);
    map.invalidate();
  };
  /** @type {(factor: number, x?: number, y?: number) => void} */
  const zoom = (factor, x = box.clientWidth / 2, y = box.clientHeight / 2) => {
    geometry.zoom(factor, [x, y]);
    map.invalidate();
  };

  /** @type {{x: number, y: number, moved: boolean} | undefined} */
  let drag;
  surface.onpointerdown = (event) => {
    drag = { x: event.offsetX, y: event.offsetY, moved: false };
    surface.setPointerCapture(event.pointerId);
  };
  surface.onpointermove = ({ offsetX: x, offsetY: y }) => {
    if (!drag) surface.style.cursor = geometry.pick([x, y]).kind ? "pointer" : "";
    else if (drag.moved || Math.hypot(x - drag.x, y - drag.y) > DRAG_PIXELS) {
      pan(x - drag.x, y - drag.y);
      drag = { x, y, moved: true };
    }
  };
  surface.onpointerup = (event) => {
    if (drag && !drag.moved) select(geometry.pick([event.offsetX, event.offsetY]));
    drag = undefined;
  };
  surface.onpointercancel = () => {
    drag = undefined;
  };
  surface.ondblclick = moreKeys.f ?? null;
  surface.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
  };

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(KEY_PAN, 0),
    ArrowRight: () => pan(-KEY_PAN, 0),
    ArrowUp: () => pan(0, KEY_PAN),
    ArrowDown: () => pan(0, -KEY_PAN),
    "+": () => zoom(KEY_ZOOM),
    "=": () => zoom(KEY_ZOOM),
    "-": () => zoom(1 / KEY_ZOOM),
    0: () => map.fit(),
    ...moreKeys,
  };
  box.onkeydown = (event) => {
    if (event.target !== box || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-fit").onclick = keys[0];
  // On a phone the key would cover the map.
  byId("legend").toggleAttribute("open", box.clientWidth > ROOM_FOR_KEY);
  const refit = () => (geometry.isFitted ? map.fit() : map.invalidate());
  byId("legend").ontoggle = refit;
  new ResizeObserver(refit).observe(box);
}
