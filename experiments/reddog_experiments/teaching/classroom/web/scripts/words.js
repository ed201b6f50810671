// How numbers are written.

/** @type {Record<number, string>} */
const FACES = { 11: "J", 12: "Q", 13: "K", 14: "A" };
/** @type {Record<number, string>} */
const FRACTIONS = { 0.25: "¼", 0.5: "½", 0.75: "¾" };

const LOOSE = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

/** @param {number} value */
export function number(value) {
  return LOOSE.format(value).replace("-", "−");
}

/** With a sign, unless it rounds to nothing. @param {number} value */
export function signed(value, digits = 2) {
  const fixed = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", { ...fixed, signDisplay: "exceptZero" }).replace("-", "−");
}

/** Rounding never makes a share read as nothing, or as certain. @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.00005) return "<0.01%";
  if (share < 1 && share >= 0.99995) return ">99.99%";
  return `${(100 * share).toFixed(2)}%`;
}

/** A regret or a value, as `reddog grade` writes it. @param {number} value */
export function figure(value) {
  const size = Math.abs(value);
  if (!size) return "0";
  if (size < 1e-4) return value.toExponential(1).replace(/e-(\d)$/, "e-0$1");
  return value.toFixed(size < 0.01 ? 6 : 5);
}

/** @param {number} amount @param {string} unit */
export function count(amount, unit) {
  return `${number(amount)} ${unit}${amount === 1 ? "" : "s"}`;
}

/** @param {number} raise in antes */
export function fraction(raise) {
  return FRACTIONS[raise] ?? number(Number(raise.toFixed(2)));
}

/** @param {number} rank */
export function rankName(rank) {
  return FACES[rank] ?? `${rank}`;
}

/** As in "spreads 2 and 7–11". @param {number[]} spreads in rising order */
export function list(spreads) {
  return `spread${spreads.length > 1 ? "s" : ""} ${runs(spreads)}`;
}

/** As in "2 and 7–11". @param {number[]} numbers whole, in rising order */
export function runs(numbers) {
  const starts = numbers.filter((one) => !numbers.includes(one - 1));
  const ends = numbers.filter((one) => !numbers.includes(one + 1));
  const spans = starts.map((start, at) => (start < ends[at] ? `${start}–${ends[at]}` : `${start}`));
  return new Intl.ListFormat("en-GB").format(spans);
}

/** @param {number} net @param {string} unit */
export function outcome(net, unit) {
  return net ? `You ${net > 0 ? "win" : "lose"} ${count(Math.abs(net), unit)}.` : "A push.";
}
