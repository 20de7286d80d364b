// The routes to show for a chosen source and destination.

import { flowsBetween, transferPaths } from "./transfers.js";

/**
 * @typedef {import("./moment.js").Moment} Moment
 * @typedef {{channels: number[], cost: number, fault: string}} Route
 * @typedef {{learned?: Route, best?: Route, shares: Map<number, number>, tree: number[], readAt?: number,
 *   transfers: import("./transfers.js").TransferPath[]}} Routes `readAt` is there if the next hops are old.
 */

const LEAST_SHARE = 0.005;

/**
 * @param {Moment} moment
 * @param {number} source -1 for everyone.
 * @param {number} destination -1 for none.
 * @returns {Routes}
 */
export function routesFor(moment, source, destination) {
  if (destination < 0 || source === destination) return noRoutes();
  const readAt = whenRead(moment, source, destination);
  const moved = moment.movedSince(readAt ?? Infinity);
  if (source < 0) {
    const tree = Array.from({ length: moment.count }, (_, node) => moment.nextChannel(node, destination));
    return {
      ...noRoutes(),
      readAt,
      tree: tree.filter((channel) => channel >= 0 && !moved.has(channel >> 1)),
    };
  }
  const learned = follow(moment, source, destination, (node) => moment.nextChannel(node, destination));
  const first = bestFirstChannels(moment, destination);
  const best = follow(moment, source, destination, (node) => first[node]);
  const transfers = transferPaths(moment, source, destination);
  if (learned.channels.some((channel) => moved.has(channel >> 1))) return { ...noRoutes(), best, transfers };
  // Of several equal best routes, show the one in use.
  const isBest =
    !learned.fault &&
    lengthOf(moment, learned.channels) <= lengthOf(moment, best.channels) * (1 + moment.tolerance);
  const shares = split(moment, source, destination);
  return { learned, best: isBest ? learned : best, shares, tree: [], readAt, transfers };
}

/** @type {(moment: Moment, channels: number[]) => number} By what makes a route the best. */
export const lengthOf = (moment, channels) => channels.reduce((all, one) => all + moment.routeCost(one), 0);

/** @returns {Routes} */
export const noRoutes = () => ({ shares: new Map(), tree: [], transfers: [] });

/**
 * @param {Moment} moment
 * @param {number} source
 * @param {number} destination
 * @returns {number | undefined} Nothing, if it was for the frame on show.
 */
function whenRead({ store, frame }, source, destination) {
  const isFollowed = flowsBetween(store, source, destination)[0] < store.outline.flows_followed;
  const isFresh =
    isFollowed || store.outline.reads_every_next_hop || !frame || frame.series.routes_seen_at_s >= frame.end;
  return isFresh ? undefined : frame.series.routes_seen_at_s;
}

/**
 * @param {Moment} moment
 * @param {number} source
 * @param {number} destination
 * @param {(node: number) => number} next
 * @returns {Route}
 */
export function follow(moment, source, destination, next) {
  /** @type {number[]} */
  const channels = [];
  const visited = new Set();
  let cost = 0;
  for (let here = source; here !== destination; here = moment.store.targetOf(next(here))) {
    if (visited.has(here)) return { channels, cost: Infinity, fault: "loops" };
    if (next(here) < 0) return { channels, cost: Infinity, fault: "no route" };
    visited.add(here);
    channels.push(next(here));
    cost += moment.cost(next(here));
  }
  const isOutOfContact = channels.some((channel) => !moment.channels[channel].inContact);
  const fault = isOutOfContact ? "needs a contact that has ended" : "crosses a dead link";
  return { channels, cost, fault: cost === Infinity ? fault : "" };
}

/**
 * Dijkstra's algorithm, backwards from the destination.
 * @param {Moment} moment
 * @param {number} destination
 */
function bestFirstChannels(moment, destination) {
  /** @type {number[][]} */
  const arriving = Array.from({ length: moment.count }, () => []);
  for (const channel of moment.channels.keys()) arriving[moment.store.targetOf(channel)].push(channel);
  const costs = new Float64Array(moment.count).fill(Infinity);
  const first = new Int32Array(moment.count).fill(-1);
  const frontier = new Set([destination]);
  costs[destination] = 0;
  while (frontier.size) {
    const nearest = [...frontier].reduce((a, b) => (costs[b] < costs[a] ? b : a));
    frontier.delete(nearest);
    const mayPass = nearest === destination || moment.store.outline.nodes[nearest].relays;
    for (const channel of mayPass ? arriving[nearest] : []) {
      const [from, cost] = [moment.store.sourceOf(channel), costs[nearest] + moment.routeCost(channel)];
      if (cost < costs[from]) {
        [costs[from], first[from]] = [cost, channel];
        frontier.add(from);
      }
    }
  }
  return first;
}

/**
 * The share of the source's packets on each channel, given how each node lately divided its own.
 * @param {Moment} moment
 * @param {number} source
 * @param {number} destination
 */
function split(moment, source, destination) {
  /** @type {Map<number, number[][]>} */
  const exits = new Map();
  moment.frame?.each("splits", ([channel, towards, share]) => {
    const node = moment.store.sourceOf(channel);
    if (towards === destination) exits.set(node, [...(exits.get(node) ?? []), [channel, share]]);
  });
  /** @type {Map<number, number>} */
  const shares = new Map();
  let wave = new Map([[source, 1]]);
  for (let hops = 0; wave.size && hops < moment.count; hops++) {
    /** @type {Map<number, number>} */
    const onward = new Map();
    for (const [node, arrived] of wave) {
      for (const [channel, share] of exits.get(node) ?? [[moment.nextChannel(node, destination), 1]]) {
        if (channel < 0 || arrived * share < LEAST_SHARE) continue;
        shares.set(channel, Math.min(1, (shares.get(channel) ?? 0) + arrived * share));
        const next = moment.store.targetOf(channel);
        if (next !== destination) onward.set(next, (onward.get(next) ?? 0) + arrived * share);
      }
    }
    wave = onward;
  }
  return shares;
}
