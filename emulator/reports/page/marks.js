// The events of a run, as lines on the slider and the charts.

import { fill, make } from "./dom.js";

/** @typedef {{at: number, until: number, title: string, isContact?: boolean}} Mark A fault is shaded for as long as it holds. */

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
        const title = store.titleOf(events[index], frame.end);
        outages[index].push({ at: frame.end, until: store.latest, title });
      } else if (!inForce && !--held[index]) outages[index][outages[index].length - 1].until = frame.end;
    });
  }
  const marks = events.flatMap((event, index) =>
    outages[index].length
      ? outages[index]
      : { at: event.at_s, until: event.at_s, title: store.titleOf(event) },
  );
  return [...marks, ...contactsOf(store)];
}

/** @type {WeakMap<import("./store.js").Frame, Mark[]>} By the last frame that they take in. */
const knownContacts = new WeakMap();

/**
 * The start and the end of each contact in a timetable. A constellation has too many.
 * @param {import("./store.js").Store} store
 */
export function contactsOf({ frames, outline }) {
  const last = frames.at(-1);
  if (!last || outline.in_orbit) return [];
  const marks = knownContacts.get(last) ?? [];
  /** @type {number[]} */
  const wasInContact = [];
  for (const frame of knownContacts.has(last) ? [] : frames) {
    frame.each("moves", ([channel, , inContact]) => {
      if (channel & 1) return;
      if (wasInContact[channel] === 1 - inContact && frame.end < outline.duration_s) {
        const title = `contact ${outline.links[channel >> 1].id} ${inContact ? "begins" : "ends"}`;
        marks.push({ at: frame.end, until: frame.end, title, isContact: true });
      }
      wasInContact[channel] = inContact;
    });
  }
  knownContacts.set(last, marks);
  return marks;
}

/**
 * @param {HTMLElement} holder
 * @param {Mark[]} marks
 * @param {number} span In seconds.
 */
export function showMarks(holder, marks, span) {
  const every = Math.ceil(marks.length / MOST_MARKS);
  const shown = marks.filter(({ at }, index) => index % every === 0 && at <= span);
  const lines = shown.map(({ at, until, title, isContact }) => {
    const mark = Object.assign(make(isContact ? "div.mark.contact" : "div.mark"), { title });
    mark.style.cssText = `left:${(100 * at) / span}%;width:${(100 * (until - at)) / span}%`;
    return mark;
  });
  fill(holder, ...lines);
}
