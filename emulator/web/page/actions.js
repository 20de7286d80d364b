// Acting on a live run. Each action is a scenario event, written as it would be in the file.

import { byId, find } from "./dom.js";

/**
 * @param {import("./view.js").View} view
 * @param {(request: object) => void} send
 * @returns {() => void} Fails or crashes what is selected, or mends it if it is at fault.
 */
export function attachActions(view, send) {
  const { store, moment, transport } = view;
  /** @type {(details: object, kind?: string) => void} */
  const act = (details, kind = "event") => {
    transport.follow();
    send({ do: kind, details });
  };
  /** @param {string} id */
  const isTicked = (id) => find(id, HTMLInputElement).checked;
  const link = () => store.outline.links[view.selected.index].id;
  const node = () => store.name(view.selected.index);
  const faults = () =>
    new Set([0, 1].flatMap((way) => [...(moment.channels[2 * view.selected.index + way]?.faults ?? [])]));

  const fail = () => act({ fail: link(), silent: isTicked("silent"), one_way: isTicked("one-way") });
  const crash = () => act({ crash: node(), silent: isTicked("silent") });
  const restart = () => act({ restart: node() });
  // A link stays down while any cause holds, so each is ended in its own terms.
  const repair = () => {
    const { source, target } = store.outline.links[view.selected.index];
    /** @type {object[]} */
    const cures = [source, target]
      .filter((end) => !moment.running[end])
      .map((end) => ({ restart: store.name(end) }));
    let hasOwnFault = false;
    for (const { kind, target } of [...faults()].map((event) => store.outline.events[event])) {
      if (kind === "partition") cures.push({ heal: target });
      else if (typeof target === "string" && store.outline.groups.includes(target))
        cures.push({ repair: target });
      else hasOwnFault ||= kind !== "crash";
    }
    if (hasOwnFault || !cures.length) cures.push({ repair: link() });
    for (const cure of cures) act(cure);
  };
  const buttons = {
    fail,
    repair,
    crash,
    restart,
    extend: () => act({}, "extend"),
    finish: () => act({}, "finish"),
  };
  for (const [id, onClick] of Object.entries(buttons)) byId(id).onclick = onClick;

  /** @type {Record<string, (values: object) => void>} */
  const forms = {
    degrade: (values) => act({ degrade: link(), one_way: isTicked("one-way"), ...values }),
    load: (values) => act(values),
    flow: (values) => act(values, "flow"),
    "add-link": (values) => act({ add_link: values }),
  };
  for (const [id, submit] of Object.entries(forms)) {
    const form = find(id, HTMLFormElement);
    form.querySelectorAll("select").forEach((list, position) => {
      list.append(...view.nodeOptions((index) => store.name(index)));
      list.selectedIndex = position;
    });
    form.onsubmit = (event) => {
      event.preventDefault();
      submit(Object.fromEntries([...new FormData(form)].filter(([, value]) => String(value).trim())));
    };
  }

  return () => {
    if (!transport.isLive) return;
    if (view.selected.kind === "link") (faults().size ? repair : fail)();
    if (view.selected.kind === "node") (moment.running[view.selected.index] ? crash : restart)();
  };
}
