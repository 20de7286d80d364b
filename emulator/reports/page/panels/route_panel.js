// The chosen route, in words.

import { aside, facts, make, swatch } from "../dom.js";
import { ms, percent } from "../format.js";
import { flowsBetween, tcpFlowsBetween } from "../transfers.js";

/**
 * @typedef {import("../view.js").View} View
 * @typedef {import("../routes.js").Route} Route
 */

export const NO_ROUTES_KEPT = "This network is too large for its routes to be kept.";
// A transfer's path is dated once it is this old, and a handover is told of for this long.
const [FRESH_PATH_S, RECENT_HANDOVER_S] = [0.5, 10];

/** @type {(store: View["store"], channel: number) => string} */
export const endsOf = (store, channel) =>
  `${store.name(store.sourceOf(channel))} → ${store.name(store.targetOf(channel))}`;

/** @type {(view: View, route: {channels: number[]}) => string} */
const namesOn = ({ store, source }, { channels }) =>
  [source, ...channels.map((channel) => store.targetOf(channel))].map((node) => store.name(node)).join(" → ");

/** @param {View} view */
export function routePanel(view) {
  const { store, moment, routes, source, destination } = view;
  if (!store.outline.keeps_routes) return [aside(NO_ROUTES_KEPT)];
  if (destination < 0)
    return [aside("Choose a destination to see everyone's next hops, and a source to see one route.")];
  if (source === destination) return [aside("Choose two different nodes.")];
  const { learned, best, tree, readAt } = routes;
  const age = readAt === undefined ? [] : [aside(`Routes as of ${store.when(readAt)}`)];
  if (!best) {
    const towards = store.name(destination);
    return [aside(`${tree.length} of ${moment.count - 1} nodes have a next hop towards ${towards}.`), ...age];
  }
  const bestWay = make("span", namesOn(view, best), " ", make("span.faint", ms(best.cost)));
  const entries = facts([
    ["Learned", learned ? learnedWay(view, learned) : "not recorded since the links moved"],
    ["Best", best.fault ? "none: it cannot be reached" : bestWay],
    ...(learned ? splitOf(view, learned) : []),
    ...transfersOf(view),
    ...handovers(view),
  ]);
  const why = learned?.fault && !best.fault ? [aside(whyBroken(view, learned))] : [];
  return [entries, ...why, ...age];
}

/** @type {(view: View, learned: Route) => HTMLElement} */
function learnedWay(view, learned) {
  const outcome = learned.fault ? make("span.bad", learned.fault) : make("span.faint", ms(learned.cost));
  return make("span", make("span.learned", namesOn(view, learned)), " ", outcome);
}

/** @type {(view: View, learned: Route) => [string, string][]} None if the transfers' own paths say it all. */
function splitOf({ store, routes, source, destination }, learned) {
  const [all, tcp] = [flowsBetween, tcpFlowsBetween].map((find) => find(store, source, destination).length);
  if (routes.transfers.length && all === tcp) return [];
  const detours = [...routes.shares].filter(([channel]) => !learned.channels.includes(channel));
  detours.sort((a, b) => b[1] - a[1]);
  const listed = detours.slice(0, 4).map(([channel, share]) => `${percent(share)} ${endsOf(store, channel)}`);
  return [["Split", listed.length ? `also ${listed.join(", ")}` : "one path"]];
}

/** @type {(view: View) => [string, HTMLElement][]} */
function transfersOf(view) {
  const { store, moment, routes } = view;
  return routes.transfers.map((path) => {
    const isCut = path.channels.some((channel) => !moment.channels[channel].up);
    const isOld = isCut || path.seenAt < (moment.frame?.end ?? 0) - FRESH_PATH_S;
    const age = isOld ? [make("span.faint", ` last got through at ${store.when(path.seenAt)}`)] : [];
    return [path.name, make("span.transfer", swatch(path.colour), namesOn(view, path), ...age)];
  });
}

/** @type {(view: View) => [string, string][]} The latest at each of the route's ends. */
function handovers({ store, moment, source, destination }) {
  return [source, destination].flatMap((station) => {
    const own = moment.handovers.filter(({ link }) => store.outline.links[link].source === station);
    const recent = own.filter(({ at }) => at > (moment.frame?.end ?? 0) - RECENT_HANDOVER_S).slice(-2);
    const steps = recent.map(
      ({ satellite, begins, at }) =>
        `${begins ? "took up" : "left"} ${store.name(satellite)} by ${store.briefly(at)}`,
    );
    return steps.length ? [["Handover", `${store.name(station)} ${steps.join(" and ")}`]] : [];
  });
}

/**
 * Why the learned route fails although there is one that would work.
 * @param {View} view
 * @param {Route} learned
 */
function whyBroken({ store, moment, routes, source, destination }, { channels, fault }) {
  if (routes.readAt !== undefined) return "The routers may have moved this route since it was read.";
  if (fault === "loops") return "These nodes point at each other until the news has reached them all.";
  if (fault !== "no route") return "The router beside that link has not moved this route.";
  const last = channels.length ? store.targetOf(channels[channels.length - 1]) : source;
  const hasEstimate = moment.estimates.some(
    (row, channel) => store.sourceOf(channel) === last && row[destination] < Infinity,
  );
  return hasEstimate
    ? `${store.name(last)} has withdrawn its route. It does not yet trust the other entries in its Q-table, which might lead back through itself.`
    : `${store.name(last)} has not heard of a route.`;
}
