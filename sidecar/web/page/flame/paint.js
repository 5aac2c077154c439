// Lays out the frames that are wide enough to see, and paints them on a canvas.

import { hashOf } from "./frames.js";

/** @typedef {import("./frames.js").Frame} Frame */

/**
 * A frame's place in pixels. Without a frame, it stands for a run of frames too narrow to draw.
 * @typedef {{frame: Frame | null, x: number, width: number}} Box
 */

/**
 * @typedef {object} Look
 * @property {string} unit Chooses the hues.
 * @property {boolean} compares
 * @property {((name: string) => boolean) | null} matches
 */

export const ROW_HEIGHT = 22;

/** Keeps the canvas small. Zooming in goes deeper. */
export const MOST_ROWS = 100;

const LEAST_WIDTH = 2;
const PADDING = 5;
const FONT_SIZE = 11.5;

/** The first hue and the spread, so that time, memory and counts each have their own family. */
const HUES = new Map([
  ["bytes", [155, 55]],
  ["count", [235, 55]],
]);
const TIME_HUES = [42, 46];

/**
 * @param {Frame} root
 * @param {{start: number, width: number}} visible The part of the root that fills the canvas.
 * @param {number} firstDepth
 * @param {number} pixels
 * @returns {Box[][]} By row, from the left.
 */
export function layOut(root, visible, firstDepth, pixels) {
  const scale = pixels / visible.width;
  /** @type {(frame: Frame | null, start: number, end: number) => Box} */
  const box = (frame, start, end) => {
    const x = Math.max(0, (start - visible.start) * scale);
    return { frame, x, width: Math.min(pixels, (end - visible.start) * scale) - x };
  };
  const rows = [];
  let row = [box(root, 0, root.width)];
  for (let depth = 0; row.length > 0 && rows.length < MOST_ROWS; depth++) {
    if (depth >= firstDepth) rows.push(row);
    const next = [];
    for (const { frame } of row) {
      const children = frame?.children ?? [];
      for (const child of children) {
        const isNarrow = child.width * scale < LEAST_WIDTH;
        const last = isNarrow ? children[children.length - 1] : child;
        const placed = box(isNarrow ? null : child, child.start, last.start + last.width);
        if (placed.width >= 0.5) next.push(placed);
        if (isNarrow) break;
      }
    }
    row = next;
  }
  return rows;
}

/**
 * @param {Frame} frame
 * @param {Look} look
 * @param {boolean} isDark
 */
function colorOf(frame, { unit, compares, matches }, isDark) {
  const grey = isDark ? "oklch(0.31 0.008 265)" : "oklch(0.935 0.004 265)";
  if (matches) {
    const highlight = isDark ? "oklch(0.52 0.16 300)" : "oklch(0.8 0.13 305)";
    return frame.parent && matches(frame.name) ? highlight : grey;
  }
  if (compares) {
    const change = (frame.value - frame.baseline) / Math.max(frame.value, frame.baseline);
    const strength = Math.abs(change) ** 0.75;
    const lightness = isDark ? 0.32 + 0.17 * strength : 0.93 - 0.17 * strength;
    return `oklch(${lightness} ${0.14 * strength} ${change > 0 ? 28 : 250})`;
  }
  if (!frame.parent || /^\[.*\]$/.test(frame.name)) return grey;
  const hash = hashOf(frame.name);
  const [first, spread] = HUES.get(unit) ?? TIME_HUES;
  const hue = first + (spread * (hash % 64)) / 64;
  const shade = (((hash >>> 8) % 8) / 8) * 0.06;
  // A dark yellow is mud, so dark hues lean to red.
  return isDark
    ? `oklch(${0.44 + shade} 0.095 ${hue - 24})`
    : `oklch(${0.83 + shade} 0.085 ${hue})`;
}

/**
 * Cuts a name to length: first its parameters go, then its scope's start, as its end says the most.
 * @param {string} name
 * @param {number} room In characters.
 */
function shorten(name, room) {
  if (name.length <= room) return name;
  const bare = name.replace(/\((?!anonymous|\)\().*$/, "") || name;
  if (bare.length <= room) return bare;
  const own = bare.replace(/<.*>/, "").split("::").pop() ?? bare;
  if (own !== bare && own.length < room)
    return `…${bare.endsWith(own) ? bare.slice(1 - room) : own}`;
  return `${own.slice(0, room - 1)}…`;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Box[][]} rows
 * @param {number} width
 * @param {number} zoomDepth The frames above it are dimmed.
 * @param {Look} look
 */
export function paint(canvas, rows, width, zoomDepth, look) {
  const height = rows.length * ROW_HEIGHT;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("The browser has no canvas to draw the flame graph on.");
  const style = getComputedStyle(canvas);
  const isDark = document.documentElement.dataset.theme === "dark";
  const ink = style.color;
  const sliver = style.getPropertyValue("--series-other");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${FONT_SIZE}px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  const letter = pen.measureText("m").width;

  rows.forEach((row, index) => {
    const y = index * ROW_HEIGHT;
    for (const { frame, x, width } of row) {
      pen.globalAlpha = !frame || frame.depth < zoomDepth ? 0.55 : 1;
      pen.fillStyle = frame ? colorOf(frame, look, isDark) : sliver;
      const left = Math.round(x);
      pen.fillRect(left, y, Math.max(1, Math.round(x + width) - left - 1), ROW_HEIGHT - 1);
      const room = Math.floor((width - 2 * PADDING) / letter);
      if (!frame || room < 3) continue;
      pen.globalAlpha = frame.depth < zoomDepth ? 0.75 : 1;
      pen.fillStyle = ink;
      pen.fillText(shorten(frame.name, room), left + PADDING, y + ROW_HEIGHT / 2, width - PADDING);
    }
  });
}
