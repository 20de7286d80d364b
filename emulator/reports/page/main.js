// Starts the page on the recording inside it or, if there is none, on the live run that served it.

import { attachActions } from "./actions.js";
import { coversTheView, offerBranching } from "./branch/branching.js";
import { Charts } from "./charts/charts.js";
import { byId, fill, find } from "./dom.js";
import { followParent } from "./embedded.js";
import { number } from "./format.js";
import { attachGestures } from "./map/gestures.js";
import { NetworkMap } from "./map/map.js";
import { showPanels, showSummary } from "./panels/panels.js";
import { Store, unpacked } from "./store.js";
import { StoryPanel } from "./story/story_panel.js";
import { offerThemes, readColours } from "./theme.js";
import { Transport } from "./transport.js";
import { View } from "./view.js";

/** @typedef {import("./store.js").Update & import("./story/story_panel.js").StoryNews & {awaited?: string}} Update */

const REMARK_SHOWN_MS = 6000;

class Page {
  /**
   * @param {Store} store
   * @param {((request: object) => void) | undefined} send
   */
  constructor(store, send) {
    this.view = new View(store, new Transport(store, send));
    this.map = new NetworkMap(this.view);
    this.charts = new Charts(this.view);
    this.story = new StoryPanel(this.view, this.map);
    this.remark = { text: "", until: 0 };
    this.isCutOff = false;
    this.drawnAt = performance.now();
    const { transport } = this.view;
    attachGestures(this.map, (selected) => this.view.select(selected), {
      f: send ? attachActions(this.view, send, (text) => this.tell(text)) : () => {},
      " ": () => transport.togglePlay(),
      ".": () => transport.step(),
    });
    this.map.fit();
    offerBranching(this.view);
    byId("show-summary").onclick = () => find("summary", HTMLDialogElement).showModal();
    byId("events").onclick = ({ target }) => {
      const time = target instanceof Element && target.closest("button")?.dataset.time;
      if (time) this.view.transport.seek(Number(time));
    };
    requestAnimationFrame((wall) => this.draw(wall));
  }

  /** @param {Update} update */
  take(update) {
    const { view } = this;
    view.store.take(update);
    if (update.outline) view.showOutline();
    if (update.status) view.transport.hear(update.status);
    if (update.summary) showSummary(update.summary);
    if (update.refused) this.tell(`Not done: ${update.refused}`);
    this.story.take(update);
    view.isStale = true;
    this.charts.invalidate();
  }

  /** @param {string} text */
  tell(text) {
    this.remark = { text, until: performance.now() + REMARK_SHOWN_MS };
  }

  recolour() {
    this.view.colours = readColours();
    this.map.invalidate();
    this.charts.invalidate();
  }

  cutOff() {
    this.isCutOff = this.view.transport.isLive;
    this.view.transport.send = undefined;
  }

  /** @param {number} wall In ms. */
  draw(wall) {
    const { view } = this;
    requestAnimationFrame((next) => this.draw(next));
    if (coversTheView()) return;
    view.transport.advance(Math.max(0, Math.min(wall - this.drawnAt, 250)) / 1000);
    this.drawnAt = wall;
    const changed = view.refresh();
    this.map.draw(changed, wall);
    if (changed) showPanels(view);
    this.charts.draw(wall);
    this.story.draw(wall);
    document.body.toggleAttribute("data-acts", view.transport.isLive);
    fill(byId("notice"), this.#notice(wall));
  }

  /** @param {number} wall */
  #notice(wall) {
    const { status } = this.view.transport;
    if (wall < this.remark.until) return this.remark.text;
    if (this.isCutOff) return "The connection to qroute is lost. What was received can still be replayed.";
    if (status?.behind)
      return `The engine cannot keep pace: ${number(status.actual_speed)}× of ${status.speed}×`;
    return status?.state === "at_end" ? "The scenario has ended. Break something to run on." : "";
  }
}

/** @type {Page | undefined} Exported for tests and benchmarks to look at. */
export let page;

/**
 * @param {Update} update
 * @param {(request: object) => void} [send]
 */
function receive(update, send) {
  if (!page && update.setup && update.outline) page = new Page(new Store(update.setup, update.outline), send);
  page?.take(update);
  if (update.awaited) fill(byId("loading"), update.awaited);
  byId("loading").hidden = !!page;
}

offerThemes(() => page?.recolour());
const recording = byId("recording").textContent;
if (recording) {
  receive(await unpacked(recording));
  if (page && "embedded" in document.body.dataset)
    followParent(page.view, page.charts, () => page?.recolour());
} else {
  const socket = new WebSocket(`ws://${location.host}/live${location.search}&hold=1`);
  socket.onmessage = ({ data }) =>
    receive(JSON.parse(data), (request) => socket.send(JSON.stringify(request)));
  socket.onclose = () =>
    page ? page.cutOff() : fill(byId("loading"), "Cannot reach qroute. Is it still running?");
}
