// The lists of events and of flows.

import { make } from "../dom.js";
import { rate } from "../format.js";
import { contactsOf } from "../marks.js";

/** @typedef {import("../view.js").View} View */

const MOST_ROWS = 40;

/** @type {(store: View["store"], flow: number) => string} */
const endsOf = (store, flow) => store.outline.flows[flow].map((node) => store.name(node)).join(" to ");

/** @type {(store: View["store"], flow: number, time: number) => string} */
function volumeOf(store, flow, time) {
  const scale = store.frames[store.indexAt(time)]?.series.traffic_scale ?? 1;
  const { bps, tcp, traffic_class: place } = store.outline.flow_times[flow];
  return [store.outline.classes[place], tcp, (bps || !tcp) && rate(bps * scale)].filter(Boolean).join(", ");
}

/** @param {View} view */
export function eventList({ store, transport }) {
  const { events, flow_times: flows } = store.outline;
  const entries = [
    ...events.map((event) => ({ at: event.at_s, what: event.action, outcome: event.outcome })),
    ...contactsOf(store).map(({ at, title }) => ({ at, what: title, outcome: "" })),
    ...flows.flatMap(({ start_s: start, stop_s: stop }, flow) => [
      ...(start
        ? [{ at: start, what: `start flow ${endsOf(store, flow)}`, outcome: volumeOf(store, flow, start) }]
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
export function flowList({ store, transport, moment }) {
  const flows = [...store.outline.flow_times.entries()].slice(-MOST_ROWS);
  const [time, windows] = [transport.time, moment.frame?.rows("windows") ?? []];
  return flows.map(([flow, { start_s: start, stop_s: stop, ends_by_itself: endsByItself }]) => {
    const volume = make("span.faint", volumeOf(store, flow, time));
    const item = make("li", make("span", endsOf(store, flow), " ", volume));
    const isUnderWay = windows.some((row) => row.flow === flow && row.under_way !== 0);
    if (stop !== null && stop <= time) item.append(make("span.faint", `stopped at ${store.briefly(stop)}`));
    else if (start > time) item.append(make("span.faint", `starts at ${store.briefly(start)}`));
    else if (endsByItself && !isUnderWay && start < (moment.frame?.end ?? 0))
      item.append(make("span.faint", "finished"));
    else if (transport.isLive && (stop ?? Infinity) > store.latest)
      item.appendChild(make("button", "Stop")).dataset.flow = String(flow);
    return item;
  });
}
