// Inside a comparison report, the page around this one keeps the time and shares the chosen route.

import { byId, fill, find } from "./dom.js";

/** @param {import("./view.js").View} view */
export function followParent(view) {
  const lists = ["source", "destination"].map((id) => find(id, HTMLSelectElement));
  const { transport } = view;
  const seek = transport.seek.bind(transport);
  let heardEnds = "";
  fill(byId("title"), view.store.outline.router);
  transport.seek = (time) =>
    parent.postMessage({ seek: Math.max(0, Math.min(time, view.store.latest)) }, "*");
  for (const list of lists) {
    list.addEventListener("change", () => parent.postMessage({ ends: [view.source, view.destination] }, "*"));
  }
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    seek(data.time);
    transport.speed = data.speed;
    if (!data.ends || String(data.ends) === heardEnds) return;
    heardEnds = String(data.ends);
    [view.source, view.destination] = data.ends;
    [lists[0].value, lists[1].value] = data.ends.map(String);
    view.isStale = true;
  });
  byId("legend").removeAttribute("open");
}
