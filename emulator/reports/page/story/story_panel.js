// The story of one event. While it is open it takes over the side panel and the footer, and sets the time.

import { byId, fill, find, make, table } from "../dom.js";
import { warning } from "../panels/notes.js";
import { readColours } from "../theme.js";
import { Lanes, MOST_LANES } from "./story_lanes.js";
import { drawMoment } from "./story_map.js";
import { StoryPart, spanText, startsOf } from "./story_part.js";

/**
 * A report has all its `stories`, and a live run sends the `story` that was asked for.
 * @typedef {import("./story_part.js").Story} Story
 * @typedef {{stories?: Story[], story?: Story, no_story?: string}} StoryNews
 */

const [PLAY_WALL_MS, ASK_EVERY_MS] = [9000, 1000];
const MOST_STEPS = 400;

export class StoryPanel {
  /**
   * @param {import("../view.js").View} view
   * @param {import("../map/map.js").NetworkMap} map
   */
  constructor(view, map) {
    this.view = view;
    this.map = map;
    const [panel, footer, canvas, button] = find("story-parts", HTMLTemplateElement).content.children;
    document.querySelector("aside")?.prepend(panel);
    document.querySelector("footer")?.append(footer);
    byId("names").after(canvas);
    byId("theme").before(button);
    /** @type {Story[]} By event. */
    this.stories = [];
    this.refusal = "";
    /** @type {{event: number, part: number, length?: number, time?: number}} */
    this.chosen = { event: -1, part: 0 };
    /** @type {Lanes | undefined} */
    this.lanes = undefined;
    this.time = this.wall = 0;
    this.isPlaying = false;
    this.asked = { at: -Infinity, of: "" };
    this.drawn = "";
    /** @type {(() => void) | undefined} While it is open, this puts the view back as it was. */
    this.restore = undefined;
    this.#attach();
  }

  /** @param {StoryNews} news */
  take({ stories, story, no_story: refusal }) {
    const isNew = story && JSON.stringify(story) !== JSON.stringify(this.stories[story.event]);
    this.stories = stories ?? this.stories;
    this.refusal = refusal ?? this.refusal;
    if (story) this.stories[story.event] = story;
    if (this.restore && (isNew || refusal)) this.#show();
  }

  /** @param {number} wall In ms. */
  draw(wall) {
    const { view, lanes } = this;
    const passed = Math.min(wall - this.wall, 250);
    this.wall = wall;
    byId("show-story").hidden =
      !!this.restore || !(view.store.outline.events.length || view.transport.isLive);
    if (!this.restore) return;
    this.#offerEvents();
    this.#ask(wall);
    if (!lanes) return;
    if (lanes.width !== byId("story-frame").clientWidth) return this.#show();
    if (this.isPlaying) {
      const share = lanes.part.shareAt(this.time) + passed / PLAY_WALL_MS;
      this.#seek(lanes.part.timeAt(share), share < 1);
    }
    const { geometry } = this.map;
    const state = [
      this.time,
      this.isPlaying,
      view.colours.ink,
      geometry.nodes[0],
      geometry.nodes.at(-1),
      geometry.curves.length,
      byId("map").clientHeight,
    ];
    if (String(state) === this.drawn) return;
    this.drawn = String(state);
    drawMoment(view, geometry, lanes.part.entries, this.time);
    this.#showTime(lanes);
  }

  #attach() {
    /** @type {(id: string, chosen: (value: number) => StoryPanel["chosen"]) => void} */
    const onChoice = (id, chosen) => {
      const list = find(id, HTMLSelectElement);
      list.onchange = () => {
        [this.chosen, this.isPlaying] = [chosen(Number(list.value)), false];
        this.#show();
      };
    };
    onChoice("story-event", (event) => ({ event, part: 0 }));
    onChoice("story-part", (part) => ({ event: this.chosen.event, part }));
    onChoice("story-length", (length) => ({ ...this.chosen, length, time: undefined }));
    byId("show-story").onclick = () => this.#open();
    byId("story-close").onclick = () => this.restore?.();
    byId("story-branch").onclick = () => {
      this.isPlaying = false;
      byId("branch").click();
    };
    byId("story-play").onclick = () => {
      const part = this.lanes?.part;
      const isFresh = !this.isPlaying && (this.chosen.time === undefined || this.time >= (part?.end ?? 0));
      if (part) this.#seek(isFresh ? part.start : this.time, !this.isPlaying);
    };
    const slider = find("story-time", HTMLInputElement);
    slider.oninput = () => this.lanes && this.#seek(this.lanes.part.timeAt(slider.valueAsNumber));
    byId("story-lanes").onclick = ({ clientX }) => {
      const x = clientX - byId("story-lanes").getBoundingClientRect().left;
      if (this.lanes) this.#seek(this.lanes.part.timeAt(this.lanes.shareAt(x)));
    };
    byId("story-steps").onclick = ({ target }) => {
      const time = target instanceof Element && target.closest("button")?.dataset.time;
      if (time) this.#seek(Number(time));
    };
  }

  #open() {
    const { view } = this;
    const { transport, store, source, destination, selected } = view;
    const wasFollowing = transport.following;
    this.restore = () => {
      Object.assign(view, { source, destination }).select(selected);
      if (wasFollowing && transport.isLive) transport.follow();
      [this.restore, this.isPlaying] = [undefined, false];
      delete document.body.dataset.story;
      this.#recolour();
    };
    // The frames are too far apart to draw a route in step with the story.
    Object.assign(view, { source: -1, destination: -1 }).select({ kind: "", index: -1 });
    const begun = store.outline.events.filter((event) => event.at_s <= transport.time);
    // A repair is seldom the story that was meant.
    const fault = begun.findLastIndex(({ kind }) => !/^(repair|restart|heal|undrain)/.test(kind));
    this.chosen = { event: Math.max(0, fault), part: 0 };
    this.#show();
    this.#recolour();
    byId("story-event").focus({ preventScroll: true });
  }

  /** In a story the links have no colour for their load. */
  #recolour() {
    this.view.colours = readColours();
    this.map.invalidate();
  }

  #offerEvents() {
    const { store } = this.view;
    const list = find("story-event", HTMLSelectElement);
    const labels = store.outline.events
      .filter((event) => event.at_s <= store.latest)
      .map((event) => store.titleOf(event));
    if (labels.length !== list.length)
      fill(list, ...labels.map((label, event) => new Option(label, String(event))));
    if (list.dataset.shown !== `${labels.length} ${this.chosen.event}`)
      list.value = String(this.chosen.event);
    list.dataset.shown = `${labels.length} ${this.chosen.event}`;
  }

  /** @param {number} wall */
  #ask(wall) {
    const { store, transport } = this.view;
    const { event } = this.chosen;
    const of = `${event} ${store.latest} ${transport.isLive}`;
    const isDue = wall > this.asked.at + ASK_EVERY_MS || !this.asked.of.startsWith(`${event} `);
    if (!isDue || of === this.asked.of || !(store.outline.events[event]?.at_s <= store.latest)) return;
    this.asked = { at: wall, of };
    transport.send?.({ do: "story", event });
  }

  /** @type {(time: number, goesOn?: boolean) => void} */
  #seek = (time, goesOn = false) => {
    [this.time, this.chosen.time, this.isPlaying] = [time, time, goesOn];
    this.view.transport.seek(time);
  };

  #show() {
    const { store, transport } = this.view;
    const story = this.stories[this.chosen.event];
    document.body.dataset.story = story ? "told" : "";
    fill(byId("story-warnings"), ...(story?.warnings ?? []).map(warning));
    fill(
      byId("story-losses"),
      ...(story?.losses.length ? [table(["Why they were lost", "Packets"], story.losses)] : []),
    );
    if (!story) {
      const hasBegun = store.outline.events[this.chosen.event]?.at_s <= store.latest;
      const waiting = hasBegun
        ? "Waiting for qroute…"
        : "Nothing has happened yet. Fail a link or a node, and its story will be here.";
      fill(byId("story-headline"), make("li", this.refusal || waiting));
      this.lanes = undefined;
      return;
    }
    const soFar = transport.isLive ? [make("li.faint", "So far, as the run goes on:")] : [];
    fill(byId("story-headline"), ...soFar, ...story.headline.map((line) => make("li", line)));
    const part = new StoryPart(story, this.chosen.part, store.latest, this.chosen.length);
    const labels = new Map(store.outline.nodes.map(({ name }, node) => [name, store.label(node)]));
    this.lanes = new Lanes(part, byId("story-frame").clientWidth, (name) => labels.get(name) ?? name);
    byId("story-axis").replaceChildren(this.lanes.axis());
    byId("story-lanes").replaceChildren(this.lanes.diagram());
    for (const item of byId("story-key").querySelectorAll("li:has(i)"))
      item.toggleAttribute("hidden", !byId("story-lanes").querySelector(`.${item.children[0].className}`));
    const { scrollHeight, clientHeight } = byId("story-scroll");
    fill(
      byId("story-more"),
      scrollHeight > clientHeight ? `Scroll for all ${this.lanes.names.length} lanes.` : "",
    );
    this.#offerStretches(story, part);
    this.#showSteps(story, this.lanes);
    this.time = this.chosen.time ?? part.telling;
    transport.seek(this.time);
    this.drawn = "";
  }

  /**
   * @param {Story} story
   * @param {StoryPart} part
   */
  #offerStretches(story, part) {
    /** @type {(id: string, options: [string, number][], value: number) => void} */
    const offer = (id, options, value) => {
      const list = find(id, HTMLSelectElement);
      fill(list, ...options.map(([label, its]) => new Option(label, String(its))));
      [list.value, list.hidden] = [String(value), options.length < 2];
    };
    const starts = startsOf(story);
    offer(
      "story-part",
      starts.map((at, number) => [
        `turn ${number + 1} of ${starts.length}, at ${this.view.store.briefly(at)}`,
        number,
      ]),
      this.chosen.part,
    );
    const lengths = [...new Set([...part.lengths, part.length, part.whole])].sort((a, b) => a - b);
    offer(
      "story-length",
      lengths.map((length) => [`${length === part.whole ? "all" : "first"} ${spanText(length)}`, length]),
      part.length,
    );
  }

  /**
   * @param {Story} story
   * @param {Lanes} lanes
   */
  #showSteps(story, { part, all }) {
    const steps = part.entries.filter(({ kind }) => kind !== "message");
    const items = steps.slice(0, MOST_STEPS).map(({ at_s: at, kind, text }) => {
      const time = make("span.faint", at < part.start ? "earlier" : spanText(at - part.start));
      const button = make("button", time, make(`i.${kind.replace(" ", "-")}`), make("span", text));
      button.dataset.time = String(Math.max(at, part.start));
      return make("li", button);
    });
    byId("story-steps").replaceChildren(...items);
    const remarks = [
      story.messages,
      steps.length > MOST_STEPS &&
        `Only the first ${MOST_STEPS} of ${steps.length} steps are listed here; \`qroute story\` prints all.`,
      part.later && `${part.later} later steps are outside the time on show.`,
      all.length > MOST_LANES && `Only ${MOST_LANES} of ${all.length} nodes have a lane.`,
    ];
    fill(byId("story-rest"), remarks.filter(Boolean).join(" "));
  }

  /** @param {Lanes} lanes */
  #showTime(lanes) {
    const { part } = lanes;
    find("story-time", HTMLInputElement).value = String(part.shareAt(this.time));
    fill(byId("story-clock"), `${spanText(this.time - part.start)} after`);
    fill(byId("story-play"), this.isPlaying ? "Pause" : "Play slowly");
    byId("story-cursor").style.left = `${(100 * lanes.x(this.time)) / lanes.width}%`;
    for (const step of byId("story-steps").querySelectorAll("button"))
      step.classList.toggle("to-come", Number(step.dataset.time) > this.time);
  }
}
