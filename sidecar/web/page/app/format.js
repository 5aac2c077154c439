// Numbers as people read them. The units and the rounding are those of analysis/views/units.c.

/** @typedef {[name: string, size: number, limit: number][]} Units */

/** @type {Units} */
const TIMES = [
  ["ns", 1, 999.5],
  ["µs", 1e3, 999.5],
  ["ms", 1e6, 999.5],
  ["s", 1e9, 119.5],
  ["min", 6e10, 119.5],
  ["h", 3.6e12, Infinity],
];

/** @type {Units} */
const SIZES = [
  ["B", 1, 1023.5],
  ["KiB", 2 ** 10, 1023.5],
  ["MiB", 2 ** 20, 1023.5],
  ["GiB", 2 ** 30, 1023.5],
  ["TiB", 2 ** 40, Infinity],
];

const NANOSECONDS = new Map([
  ["nanoseconds", 1],
  ["microseconds", 1e3],
  ["milliseconds", 1e6],
  ["seconds", 1e9],
]);

export const UNKNOWN = "–";

/**
 * @param {number} value
 * @param {Units} units
 */
function scaled(value, units) {
  const index = units.findIndex(([, size, limit]) => Math.abs(value) / size < limit);
  const [name, size] = units[Math.max(index, 0)];
  const magnitude = Math.abs(value) / size;
  const decimals = index === 0 ? 0 : Number(magnitude < 99.95) + Number(magnitude < 9.995);
  return `${(value / size).toFixed(decimals)} ${name}`;
}

/** @param {number | null | undefined} ns */
export const duration = (ns) => (ns == null ? UNKNOWN : scaled(ns, TIMES));

/** @param {number | null | undefined} size */
export const bytes = (size) => (size == null ? UNKNOWN : scaled(size, SIZES));

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact" });

/** @param {number | null | undefined} number */
export const count = (number) => (number == null ? UNKNOWN : WHOLE.format(number));

/** @param {number} number */
export const roughCount = (number) => COMPACT.format(number);

/**
 * @param {number} value
 * @param {string} unit A pprof unit.
 */
export function amount(value, unit) {
  const nanoseconds = NANOSECONDS.get(unit);
  if (nanoseconds) return duration(value * nanoseconds);
  return unit === "bytes" ? bytes(value) : count(value);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  if (!whole) return UNKNOWN;
  const share = (100 * part) / whole;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** @param {number | null} share Already in percent. */
export const overhead = (share) => (share === null ? UNKNOWN : `${share.toFixed(2)}%`);

/**
 * @param {number} value
 * @param {(magnitude: number) => string} format
 */
export function signed(value, format) {
  return (value > 0 ? "+" : value < 0 ? "−" : "") + format(Math.abs(value));
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} [many]
 */
export function plural(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/**
 * A sentence from the analysis, which writes for terminals.
 * @param {string} text
 */
export const typeset = (text) => text.replace(/(\d) us\b/g, "$1 µs");

/** @param {string} ns */
export const milliseconds = (ns) => Number(ns) / 1e6;

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const MINUTE = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** @param {number} ms */
export const clock = (ms) => CLOCK.format(ms);

/** @param {number} ms */
export const minute = (ms) => MINUTE.format(ms);

/** @param {number} ms */
export const day = (ms) => DAY.format(ms);

/** @param {number} ms */
export const moment = (ms) => `${day(ms)}, ${clock(ms)}`;

/** @param {import("./types.js").Range} range */
export function period({ from, to }) {
  return `${moment(from)} – ${day(from) === day(to) ? clock(to) : moment(to)}`;
}

/**
 * When the profiles behind an answer begin and end.
 * @param {import("./types.js").Answer<unknown>} answer
 */
export function rangeOf({ start_ns, end_ns }) {
  return { from: milliseconds(start_ns), to: milliseconds(end_ns) };
}

const TYPE_NAMES = new Map([
  ["wall-time", "Wall time"],
  ["cpu-time", "CPU time"],
  ["cpu-samples", "CPU samples"],
  ["calls", "Calls"],
  ["latency-samples", "Timed calls ended"],
  ["slow-calls", "Slow calls"],
  ["alloc-size", "Allocated bytes"],
  ["alloc-samples", "Allocations"],
  ["heap-live-size", "Live heap"],
  ["heap-live-samples", "Live blocks"],
]);

/** @param {string} type */
export const typeName = (type) => TYPE_NAMES.get(type) ?? type;
