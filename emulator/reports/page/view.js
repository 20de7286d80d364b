// What the person has chosen to look at, shared by the map, the panels and the charts.

import { byId, fill, find } from "./dom.js";
import { byName } from "./format.js";
import { Moment } from "./moment.js";
import { showNotes } from "./panels/notes.js";
import { noRoutes, routesFor } from "./routes.js";
import { readColours } from "./theme.js";

/** @typedef {{kind: "link" | "node" | "", index: number}} Selected */

export class View {
  /**
   * @param {import("./store.js").Store} store
   * @param {import("./transport.js").Transport} transport
   */
  constructor(store, transport) {
    this.store = store;
    this.transport = transport;
    this.moment = new Moment(store);
    this.colours = readColours();
    this.source = store.outline.flows[0]?.[0] ?? -1;
    this.destination = store.outline.flows[0]?.[1] ?? -1;
    /** @type {Selected} */
    this.selected = { kind: "", index: -1 };
    /** @type {import("./routes.js").Routes} */
    this.routes = noRoutes();
    this.isStale = true;
    this.list = find("selection", HTMLSelectElement);
    this.list.onchange = () => {
      const [kind, index] = this.list.value.split(" ");
      this.select({ kind: kind === "link" || kind === "node" ? kind : "", index: Number(index) });
    };
    this.#offerEnd("source", "everyone");
    this.#offerEnd("destination", "nobody");
    this.showOutline();
  }

  /** @returns {boolean} Whether anything on show has changed. */
  refresh() {
    const changed = this.moment.seek(this.transport.time) || this.isStale;
    if (changed) this.routes = routesFor(this.moment, this.source, this.destination);
    this.isStale = false;
    return changed;
  }

  /** @param {Selected} selected */
  select(selected) {
    if (selected.index !== this.selected.index) find("ways", HTMLSelectElement).selectedIndex = 0;
    this.selected = selected;
    this.list.value = `${selected.kind} ${selected.index}`;
    document.body.dataset.selected = selected.kind;
    this.isStale = true;
  }

  /**
   * @param {(node: number) => string} value
   * @param {number} count Of the first nodes. By default, the endpoints.
   */
  nodeOptions(value, count = this.store.outline.endpoints) {
    const options = this.store.outline.nodes
      .slice(0, count)
      .map(({ name }, node) => new Option(name, value(node)));
    return options.sort((a, b) => byName(a.text, b.text));
  }

  showOutline() {
    showNotes(this.store.outline);
    const { title, description, router, nodes, links, sampling, starts_at: start } = this.store.outline;
    const sampled = sampling > 1 && `sampling up to 1 in ${sampling.toLocaleString("en")}`;
    const day = start && `from ${start.replace("T", " ").replace("+00:00", " UTC")}`;
    document.title = `${title} · qroute`;
    fill(byId("title"), title);
    const about = [router, `${nodes.length} nodes`, `${links.length} links`, sampled, day, description];
    fill(byId("subtitle"), about.filter(Boolean).join(" · "));
    const linkOptions = links.map(({ id }, link) => new Option(`Link ${id}`, `link ${link}`));
    const nodeOptions = this.nodeOptions((node) => `node ${node}`, nodes.length);
    for (const option of nodeOptions) option.text = `Node ${option.text}`;
    linkOptions.sort((a, b) => a.text.localeCompare(b.text));
    fill(this.list, new Option("Click a link or node, or choose one", " -1"), ...linkOptions, ...nodeOptions);
    this.select(this.selected);
  }

  /**
   * @param {"source" | "destination"} end
   * @param {string} none
   */
  #offerEnd(end, none) {
    const list = find(end, HTMLSelectElement);
    list.append(new Option(none, "-1"), ...this.nodeOptions(String));
    list.value = String(this[end]);
    list.onchange = () => {
      this[end] = Number(list.value);
      this.isStale = true;
    };
  }
}
