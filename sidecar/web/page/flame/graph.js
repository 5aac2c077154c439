// The flame graph on the page: zooming, the pointer and the keys.

import { html, onWidth } from "../app/dom.js";
import { change, opening } from "../app/state.js";
import { hideTooltip, showTooltip } from "../parts/tooltip.js";
import { frameAt, pathOf } from "./frames.js";
import { layOut, MOST_ROWS, paint, ROW_HEIGHT } from "./paint.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./paint.js").Box} Box */

/**
 * @typedef {object} Subject
 * @property {Frame} root
 * @property {Frame} zoom
 * @property {import("./paint.js").Look} look
 * @property {(frame: Frame) => import("../parts/tooltip.js").Line[]} describe
 */

const ZOOM_MS = 160;
const ROWS_ABOVE_ZOOM = 12;
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @type {Subject | null} */
let subject = null;
/** @type {Box[][]} */
let rows = [];
/** @type {Frame | null} */
let pointed = null;
let visible = { start: 0, width: 1 };
let animation = 0;

function draw() {
  const width = area.clientWidth;
  if (!subject || !width) return;
  const { root, zoom, look } = subject;
  rows = layOut(root, visible, Math.max(0, zoom.depth - ROWS_ABOVE_ZOOM), width);
  paint(canvas, rows, width, zoom.depth, look);
  deeper.hidden = rows.length < MOST_ROWS;
  outline(pointed);
}

/** @param {Frame} frame */
function glideTo({ start, width }) {
  const origin = visible;
  const began = performance.now();
  const step = () => {
    const left = (1 - Math.min(1, (performance.now() - began) / ZOOM_MS)) ** 3;
    visible = {
      start: start + (origin.start - start) * left,
      width: width + (origin.width - width) * left,
    };
    draw();
    if (left > 0) animation = requestAnimationFrame(step);
  };
  animation = requestAnimationFrame(step);
}

/**
 * An element over the canvas, so that moving the pointer repaints nothing.
 * @param {Frame | null} frame
 */
function outline(frame) {
  const row = frame ? rows.findIndex((boxes) => boxes.some((box) => box.frame === frame)) : -1;
  const box = rows[row]?.find((each) => each.frame === frame);
  pointed = box ? frame : null;
  marker.hidden = !box;
  if (!box) return;
  marker.style.translate = `${Math.round(box.x)}px ${row * ROW_HEIGHT}px`;
  marker.style.width = `${Math.max(2, box.width - 1)}px`;
}

/**
 * @param {Frame | null} frame
 * @param {{x: number, y: number}} near
 */
function explain(frame, near) {
  if (frame && subject) showTooltip(near, html("code", {}, frame.name), subject.describe(frame));
  else hideTooltip();
}

/** @param {MouseEvent} event */
function frameUnder({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  const x = clientX - left;
  const row = rows[Math.floor((clientY - top) / ROW_HEIGHT)];
  return row?.find((box) => x >= box.x && x < box.x + box.width)?.frame ?? null;
}

/** @param {PointerEvent} event */
function onpointermove(event) {
  outline(frameUnder(event));
  explain(pointed, { x: event.clientX, y: event.clientY });
}

function leave() {
  outline(null);
  hideTooltip();
}

/** @param {Frame | null} frame */
function zoomTo(frame) {
  hideTooltip();
  if (frame) change({ zoom: pathOf(frame) });
}

/**
 * @param {Frame} frame
 * @param {string} key
 */
function neighbour(frame, key) {
  const frames = rows.map((row) => row.flatMap((box) => box.frame ?? []));
  const depth = frames.findIndex((row) => row.includes(frame));
  const index = frames[depth].indexOf(frame);
  if (key === "ArrowUp") return frames[depth - 1]?.find((each) => each === frame.parent);
  if (key === "ArrowDown") return frames[depth + 1]?.find((each) => each.parent === frame);
  return frames[depth][index + (key === "ArrowLeft" ? -1 : 1)];
}

/** @param {Frame} frame */
function moveTo(frame) {
  outline(frame);
  marker.scrollIntoView({ block: "nearest" });
  // After the scroll's event, which hides tooltips.
  requestAnimationFrame(() => {
    const { left, bottom } = marker.getBoundingClientRect();
    explain(pointed, { x: left, y: bottom - 8 });
  });
}

/** @param {KeyboardEvent} event */
function onkeydown(event) {
  if (!subject || event.ctrlKey || event.metaKey || event.altKey) return;
  const frame = pointed ?? subject.zoom;
  if (event.key.startsWith("Arrow")) moveTo(neighbour(frame, event.key) ?? frame);
  else if (event.key === "Enter" || event.key === " ") zoomTo(frame);
  else if (event.key === "Backspace") zoomTo(subject.zoom.parent);
  else if (event.key === "Escape") zoomTo(subject.root);
  else if (event.key === "o" && frame.parent) change(opening("function", { function: frame.name }));
  else return;
  event.preventDefault();
}

const canvas = html("canvas");
const marker = html("div", { class: "marker", hidden: true, "--height": `${ROW_HEIGHT - 1}px` });
const deeper = html(
  "p",
  { class: "note", hidden: true },
  "Zoom in on a low frame to see deeper ones.",
);
const area = html(
  "div",
  {
    class: "flame",
    role: "application",
    tabindex: 0,
    "aria-label":
      "Flame graph. Arrows move, Enter zooms in, Escape zooms out, O opens the function.",
    onpointermove,
    onpointerleave: leave,
    onblur: leave,
    onclick: (event) => zoomTo(frameUnder(event)),
    onkeydown,
  },
  canvas,
  marker,
);
onWidth(area, draw);
addEventListener("themechange", draw);

export const graph = {
  element: html("div", {}, area, deeper),

  /** @param {Subject} next */
  show(next) {
    const isZooming = subject?.root === next.root && subject.zoom !== next.zoom;
    if (pointed && subject?.root !== next.root) pointed = frameAt(next.root, pathOf(pointed));
    subject = next;
    cancelAnimationFrame(animation);
    if (isZooming && area.isConnected && !prefersStillness.matches) return glideTo(next.zoom);
    visible = { start: next.zoom.start, width: next.zoom.width };
    draw();
  },
};
