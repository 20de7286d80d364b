// The lists of events and of flows.

import { make } from "../dom.js";
import { action, rate } from "../format.js";

/** @typedef {import("../view.js").View} View */

const MOST_ROWS = 40;

/** @type {(store: View["store"], flow: number) => string} */
const endsOf = (store, flow) => store.outline.flows[flow].map((node) => store.name(node)).join(" to ");

/** @type {(store: View["store"], flow: number) => string} */
function volumeOf(store, flow) {
  const { bps, tcp, traffic_class: place } = store.outline.flow_times[flow];
  return [store.outline.classes[place], tcp, (bps || !tcp) && rate(bps)].filter(Boolean).join(", ");
}

/** @param {View} view */
export function eventList({ store, transport }) {
  const { events, flow_times: flows } = store.outline;
  const entries = [
    ...events.map((event) => ({ at: event.at_s, what: action(event), outcome: event.outcome })),
    ...flows.flatMap(({ start_s: start, stop_s: stop }, flow) => [
      ...(start
        ? [{ at: start, what: `start flow ${endsOf(store, flow)}`, outcome: volumeOf(store, flow) }]
        : []),
      ...(stop ? [{ at: stop, what: `stop flow ${endsOf(store, flow)}`, outcome: "" }] : []),
    ]),
  ].sort((a, b) => a.at - b.at);
  const first = Math.max(0, entries.findLastIndex(({ at }) => at <= transport.time) - MOST_ROWS / 2);
  const items = entries.slice(first, first + MOST_ROWS).map(({ at, what, outcome }) => {
    const remark = make("span.faint", at <= store.latest ? outcome : "to come");
    const button = make("button", `${store.briefly(at)}  ${what} `, remark);
    button.dataset.time = String(at);
    return make("li", button);
  });
  return items.length ? items : [make("li.faint", "None")];
}

/**
 * The last ones, since those are what a viewer has started.
 * @param {View} view
 */
export function flowList({ store, transport }) {
  const flows = [...store.outline.flow_times.entries()].slice(-MOST_ROWS);
  return flows.map(([flow, { start_s: start, stop_s: stop, ends_by_itself: endsByItself }]) => {
    const volume = make("span.faint", volumeOf(store, flow));
    const item = make("li", make("span", endsOf(store, flow), " ", volume));
    const hasStopped = stop !== null && stop <= store.latest;
    if (hasStopped) item.append(make("span.faint", `stopped at ${store.briefly(stop)}`));
    else if (start > store.latest) item.append(make("span.faint", `starts at ${store.briefly(start)}`));
    else if (transport.isLive && !endsByItself)
      item.appendChild(make("button", "Stop")).dataset.flow = String(flow);
    return item;
  });
}
