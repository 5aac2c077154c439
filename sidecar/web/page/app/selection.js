// From the URL's state to the queries that choose profiles.

import { milliseconds } from "./format.js";
import { ALL_SERVICES } from "./state.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {import("./types.js").Query} Query */
/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Sender} Sender */

/** @type {Record<string, number>} */
const UNIT_MS = { s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

/** @param {number} ms */
export function timeParameter(ms) {
  return new Date(ms).toISOString();
}

/**
 * Rounds inwards, since a window is chosen if any of it is in the range.
 * @param {Range} range
 */
export function rangeParameters({ from, to }) {
  return { from: timeParameter(Math.ceil(from)), to: timeParameter(Math.floor(to)) };
}

/**
 * @param {State} state
 * @param {"from" | "to" | "base_from" | "base_to"} key
 */
function readTime(state, key) {
  if (!state[key]) return null;
  const ms = Date.parse(state[key]);
  if (ms >= 0) return ms;
  throw new Error(`In the address, ${key} must be like 2026-01-31T14:05:00Z, not '${state[key]}'.`);
}

/** @param {string} text */
function readLength(text) {
  const [, count, unit] = /^(\d{1,4})([smhd])$/.exec(text) ?? [];
  if (unit) return Number(count) * UNIT_MS[unit];
  throw new Error(`In the address, last must be like 15m or 6h, not '${text}'.`);
}

/** @param {Sender[]} senders */
function extentOf(senders) {
  return {
    from: Math.min(...senders.map((sender) => milliseconds(sender.start_ns))),
    to: Math.max(...senders.map((sender) => milliseconds(sender.end_ns))),
  };
}

/**
 * The stretch of time to draw: the chosen ranges with room on each side, where there are profiles.
 * @param {Range[]} ranges
 * @param {Range} extent
 * @returns {Range}
 */
function surroundings(ranges, extent) {
  const from = Math.min(...ranges.map((range) => range.from));
  const to = Math.max(...ranges.map((range) => range.to));
  const room = 3 * Math.abs(to - from);
  const near = { from: Math.max(extent.from, from - room), to: Math.min(extent.to, to + room) };
  const span = near.from < near.to ? near : extent;
  return { from: Math.floor(span.from) - 1, to: Math.ceil(span.to) + 1 };
}

/**
 * @param {State} state
 * @param {Sender[]} everyone Not empty.
 */
export function select(state, everyone) {
  const service = state.service === ALL_SERVICES ? "" : state.service;
  const senders = everyone.filter((sender) => !service || sender.service === service);
  const chosen = senders.filter(
    (sender) =>
      (!state.env || sender.env === state.env) &&
      (!state.version || sender.version === state.version) &&
      (!state.process || String(sender.id) === state.process),
  );
  const extent = extentOf(chosen.length ? chosen : everyone);

  // Counting back from the newest profile, not from now, serves old files as well as live ones.
  const to = readTime(state, "to");
  const from = state.last
    ? Math.max(0, Math.ceil((to ?? extent.to) - readLength(state.last)))
    : readTime(state, "from");
  const range = { from: from ?? extent.from, to: to ?? extent.to };
  const [baseFrom, baseTo] = [readTime(state, "base_from"), readTime(state, "base_to")];
  const baseRange = baseFrom !== null && baseTo !== null ? { from: baseFrom, to: baseTo } : null;

  const who = { service, env: state.env, version: state.version, process: state.process };
  /** @param {number | null} ms */
  const bound = (ms) => (ms === null ? "" : timeParameter(ms));
  const baseWho = state.base_version ? { ...who, version: state.base_version, process: "" } : who;
  return {
    senders,
    range,
    baseRange,
    span: surroundings(baseRange ? [range, baseRange] : [range], extent),
    who,
    /** @type {Query} */
    query: { ...who, from: bound(from), to: bound(to), limit: state.limit },
    /** @type {Query | null} */
    baseQuery:
      baseRange || state.base_version
        ? { ...baseWho, from: bound(baseFrom), to: bound(baseTo), limit: state.limit }
        : null,
  };
}

/** @typedef {ReturnType<typeof select>} Selection */

/**
 * The server's id for a process that the analysis names, or "" if it has none.
 * @param {import("./types.js").Process | null} process
 * @param {Sender[]} senders
 */
export function senderId(process, senders) {
  /** @param {Sender} sender */
  const isSame = (sender) =>
    process?.runtime_id
      ? sender.runtime_id === process.runtime_id
      : sender.pid === process?.process_id;
  return String(senders.find(isSame)?.id ?? "");
}
