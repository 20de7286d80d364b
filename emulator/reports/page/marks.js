// The events of a run, as lines on the slider and the charts.

import { fill, make } from "./dom.js";
import { action } from "./format.js";

/** @typedef {{at: number, until: number, title: string}} Mark A fault is shaded for as long as it holds. */

const MOST_MARKS = 200;

/**
 * One for each event, and one for each outage of an event that has many.
 * @param {import("./store.js").Store} store
 * @returns {Mark[]}
 */
export function marksOf(store) {
  const { events } = store.outline;
  /** @type {Mark[][]} */
  const outages = events.map(() => []);
  const held = events.map(() => 0);
  for (const frame of store.frames) {
    frame.each("faults", ([, index, inForce]) => {
      if (!events[index]) return;
      if (inForce && !held[index]++) {
        const title = `${action(events[index])} at ${store.briefly(frame.end)}`;
        outages[index].push({ at: frame.end, until: store.latest, title });
      } else if (!inForce && !--held[index]) outages[index][outages[index].length - 1].until = frame.end;
    });
  }
  return events.flatMap((event, index) =>
    outages[index].length
      ? outages[index]
      : { at: event.at_s, until: event.at_s, title: `${action(event)} at ${store.briefly(event.at_s)}` },
  );
}

/**
 * @param {HTMLElement} holder
 * @param {Mark[]} marks
 * @param {number} span In seconds.
 */
export function showMarks(holder, marks, span) {
  const every = Math.ceil(marks.length / MOST_MARKS);
  const shown = marks.filter(({ at }, index) => index % every === 0 && at <= span);
  const lines = shown.map(({ at, until, title }) => {
    const mark = Object.assign(make("div.mark"), { title });
    mark.style.cssText = `left:${(100 * at) / span}%;width:${(100 * (until - at)) / span}%`;
    return mark;
  });
  fill(holder, ...lines);
}
