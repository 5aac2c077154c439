// Maps values to 0..1 along an axis, and picks round values to label.

import { bytes, clock, day, duration, minute, roughCount } from "../app/format.js";

/**
 * @typedef {object} Scale
 * @property {(value: number) => number} at
 * @property {(room: number) => [value: number, label: string][]} ticks About `room` or fewer.
 */

const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const DAY_MS = 864e5;
const ROUND = steps(0, 18, 1).flatMap((exponent) =>
  [1, 2, 5].map((digit) => digit * 10 ** exponent),
);

/** @param {string} text */
const withoutZeros = (text) => text.replace(/\.0+ /, " ").replace(/(\.\d)0 /, "$1 ");

/**
 * @param {number} first
 * @param {number} last
 * @param {number} step
 */
function steps(first, last, step) {
  const length = Math.max(0, Math.floor((last - first) / step + 1e-9) + 1);
  return Array.from({ length }, (_, index) => first + index * step);
}

/**
 * @param {import("../app/types.js").Range} range
 * @returns {Scale}
 */
export function timeScale({ from, to }) {
  const length = to - from;
  return {
    at: (ms) => (length > 0 ? (ms - from) / length : 0.5),
    ticks(room) {
      const least = length / Math.max(room, 4);
      const step =
        1000 * (TIME_STEPS_S.find((s) => 1000 * s >= least) ?? 0) ||
        DAY_MS * Math.ceil(least / DAY_MS);
      const zone = new Date(from).getTimezoneOffset() * 6e4;
      const first = Math.ceil((from - zone) / step) * step + zone;
      return steps(first, to, step).map((ms) => {
        const format = step < 6e4 ? clock : (ms - zone) % DAY_MS === 0 ? day : minute;
        return [ms, format(ms)];
      });
    },
  };
}

/**
 * From 0 to a round size at or above `most`.
 * @param {number} most
 * @returns {Scale}
 */
export function byteScale(most) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(most, 8) / 6));
  const top = step * Math.max(1, Math.ceil(most / step));
  return {
    at: (size) => size / top,
    ticks: () => steps(0, top, step).map((size) => [size, withoutZeros(bytes(size))]),
  };
}

/**
 * From 0 to a round percentage above `most`.
 * @param {number} most
 * @returns {Scale}
 */
export function percentScale(most) {
  const top = (ROUND.find((tenths) => tenths > most * 10) ?? most * 10) / 10;
  return {
    at: (share) => share / top,
    ticks: () => [0, top / 2, top].map((share) => [share, `${share}%`]),
  };
}

/**
 * @param {number} least
 * @param {number} most
 * @param {number[]} marks Round values, rising. The scale runs between two of them.
 * @param {(value: number) => string} format
 * @returns {Scale}
 */
function logScale(least, most, marks, format) {
  const low = marks.filter((mark) => mark <= least).at(-1) ?? marks[0];
  const high = marks.find((mark) => mark > most && mark > low) ?? most;
  const within = marks.filter((mark) => mark >= low && mark <= high);
  return {
    at: (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low),
    ticks(room) {
      const powers = within.filter((mark) => Number.isInteger(Math.log10(mark)));
      const fitting = within.length <= room || powers.length < 2 ? within : powers;
      const every = Math.ceil(fitting.length / Math.max(1.5 * room, 2));
      return fitting.filter((_, index) => index % every === 0).map((mark) => [mark, format(mark)]);
    },
  };
}

/**
 * @param {number} least
 * @param {number} most
 */
export function durationScale(least, most) {
  return logScale(least, most, ROUND, (ns) => withoutZeros(duration(ns)));
}

/**
 * Starts below 1, so that a single call has a bar.
 * @param {number} most
 */
export function countScale(most) {
  return logScale(0.4, most, [0.4, ...ROUND], (number) => (number < 1 ? "" : roughCount(number)));
}
