export const TERMINAL_WAYS = ["uplink", "downlink"];

export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** @param {number} value */
export function number(value) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "–" : "∞";
  return value.toLocaleString(
    "en",
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

/** @param {number} milliseconds */
export const ms = (milliseconds) => `${number(milliseconds)} ms`;

/** @param {number} share */
export const percent = (share) => `${number(Math.floor(share * 1000 + 1e-6) / 10)}%`;

/** @param {number} share Of a link's bandwidth. */
export const utilisation = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number[]} all In bit/s. They share the unit that suits the greatest. */
export function rates(all) {
  const step = Math.max(0, Math.min(4, Math.floor(Math.log10(Math.max(...all)) / 3)));
  const figures = all.map((bits) => number(bits / 1000 ** step));
  return { figures, unit: ` ${["", "k", "M", "G", "T"][step]}bit/s` };
}

/** @param {number} bits Per second. */
export function rate(bits) {
  const { figures, unit } = rates([bits]);
  return bits === Infinity ? "unlimited" : figures[0] + unit;
}
