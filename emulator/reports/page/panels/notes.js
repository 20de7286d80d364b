// What was said of the run's input. Warnings may change the answer, so they come first and stand out.

import { aside, byId, fill, make } from "../dom.js";

/** @param {string} note */
const sentence = (note) => `${note.replace(/^[a-z](?=[a-z]*,? )/, (first) => first.toUpperCase())}.`;

/** @param {string} note */
export const warning = (note) => make("p.warning", sentence(note));

/** @param {{notes: string[], warnings: string[]}} outline */
export function showNotes({ notes, warnings }) {
  const harmless = notes.filter((note) => !warnings.includes(note));
  fill(byId("warnings"), ...warnings.map(warning));
  fill(byId("notes"), ...harmless.map(sentence).map(aside));
  byId("warnings-section").hidden = !warnings.length;
  byId("notes-section").hidden = !harmless.length;
}
