// Shows when there are profiles and how busy they are, and chooses a range by dragging or by keys.

import { clamp, html, onWidth, svg } from "../app/dom.js";
import { amount, moment, period, typeName } from "../app/format.js";
import { rangeParameters } from "../app/selection.js";
import { change } from "../app/state.js";
import { hideTooltip, showTooltip } from "../parts/tooltip.js";
import { timeScale } from "./scales.js";

/** @typedef {import("../app/types.js").Range} Range */
/** @typedef {import("../app/types.js").Track} Track */

const BARS_HEIGHT = 44;
const HEIGHT = 62;
const TICK_ROOM = 110;
const LEAST_DRAG_PX = 4;
const LEAST_RANGE_MS = 10;
const USUAL_TYPES = ["cpu-time", "wall-time", "alloc-size"];

/** @type {{span: Range, range: Range, baseRange: Range | null, track?: Track, compares: boolean} | null} */
let shown = null;
/** @type {{startX: number, range: Range | null, isBaseline: boolean} | null} */
let drag = null;

/**
 * @param {Track} track
 * @param {number} value
 */
const level = (track, value) => amount(value, track.unit) + (track.snapshot ? "" : "/s");

/** @param {number} clientX */
function timeAt(clientX) {
  const { left, width } = plot.getBoundingClientRect();
  const { from, to } = shown?.span ?? { from: 0, to: 0 };
  return from + clamp((clientX - left) / width, 0, 1) * (to - from);
}

/**
 * @param {Range} range
 * @param {boolean} isBaseline
 */
function choose(range, isBaseline) {
  if (range.to - range.from < LEAST_RANGE_MS || range.from < 0) return;
  const { from, to } = rangeParameters(range);
  change(isBaseline ? { base_from: from, base_to: to } : { from, to, last: "" });
}

/**
 * @param {Track} track
 * @param {number} width
 * @param {(x: number) => string} kindAt
 */
function bars({ values }, width, kindAt) {
  const most = Math.max(...values.map((value) => value ?? 0)) || 1;
  const step = width / values.length;
  return values.map((value, index) => {
    const height = Math.max(2, ((BARS_HEIGHT - 4) * (value ?? 0)) / most);
    const box = {
      x: index * step,
      y: BARS_HEIGHT - height,
      width: step - (step > 5 ? 1.5 : 0.5),
      height,
    };
    return value !== null && svg("rect", { class: kindAt((index + 0.5) * step), rx: 1, ...box });
  });
}

function draw() {
  const width = plot.clientWidth;
  if (!shown || !width) return;
  const scale = timeScale(shown.span);
  /** @param {Range | null} range */
  const pixels = (range) =>
    range && [range.from, range.to].map((ms) => width * clamp(scale.at(ms), 0, 1));
  const chosen = pixels((!drag?.isBaseline && drag?.range) || shown.range);
  const base = pixels((drag?.isBaseline && drag.range) || shown.baseRange);
  /** @type {(edges: number[] | null, x: number) => boolean} */
  const holds = (edges, x) => edges !== null && x >= edges[0] && x <= edges[1];
  /** @type {(edges: number[] | null, kind: string) => SVGElement | false} */
  const band = (edges, kind) =>
    edges !== null &&
    edges[1] - edges[0] < width - 2 &&
    svg("rect", {
      class: kind,
      x: edges[0],
      y: 0.5,
      width: Math.max(1, edges[1] - edges[0]),
      height: BARS_HEIGHT,
      rx: 3,
    });
  const labels = scale.ticks(width / TICK_ROOM).map(([ms, label]) => {
    const x = width * scale.at(ms);
    return (
      x > 24 && x < width - 24 && svg("text", { x, y: HEIGHT - 3, "text-anchor": "middle" }, label)
    );
  });
  /** @param {number} x */
  const kindAt = (x) => (holds(chosen, x) ? "step chosen" : holds(base, x) ? "step base" : "step");
  const steps = shown.track ? bars(shown.track, width, kindAt) : [];
  plot.replaceChildren(
    svg(
      "svg",
      { width, height: HEIGHT },
      band(base, "band base"),
      band(chosen, "band"),
      steps,
      labels,
    ),
  );
}

/** @param {PointerEvent} event */
function onpointerdown(event) {
  if (event.button !== 0) return;
  plot.setPointerCapture(event.pointerId);
  drag = {
    startX: event.clientX,
    range: null,
    isBaseline: event.shiftKey && Boolean(shown?.compares),
  };
}

/** @param {PointerEvent} event */
function onpointermove({ clientX, clientY }) {
  const near = { x: clientX, y: clientY };
  if (drag && Math.abs(clientX - drag.startX) >= LEAST_DRAG_PX) {
    const [from, to] = [timeAt(drag.startX), timeAt(clientX)].sort((a, b) => a - b);
    drag.range = { from, to };
    showTooltip(near, period(drag.range), []);
    draw();
  } else if (shown?.track) {
    const { track, span } = shown;
    const index = Math.floor(timeScale(span).at(timeAt(clientX)) * track.values.length);
    const value = track.values[index] ?? null;
    showTooltip(near, moment(timeAt(clientX)), [
      [typeName(track.type), value === null ? "no profile" : level(track, value)],
    ]);
  }
}

function endDrag() {
  drag = null;
  hideTooltip();
}

function onpointerup() {
  if (drag?.range) choose(drag.range, drag.isBaseline);
  endDrag();
}

/** @param {KeyboardEvent} event */
function onkeydown(event) {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") return change({ from: "", to: "", last: "" });
  const baseRange = event.shiftKey && event.key.startsWith("Arrow") ? shown.baseRange : null;
  const { from, to } = baseRange ?? shown.range;
  const quarter = (to - from) / 4;
  const range = {
    ArrowLeft: { from: from - quarter, to: to - quarter },
    ArrowRight: { from: from + quarter, to: to + quarter },
    ArrowUp: { from: from + quarter, to: to - quarter },
    ArrowDown: { from: from - 2 * quarter, to: to + 2 * quarter },
  }[event.key];
  if (!range) return;
  event.preventDefault();
  choose(range, baseRange !== null);
}

const caption = html("span");
const hint = html("span", { class: "hint" });
const plot = html("div", {
  class: "plot",
  role: "application",
  tabindex: 0,
  "aria-label":
    "Timeline. Left and right move the range, up narrows it, down widens it, Escape clears it.",
  "--height": `${HEIGHT}px`,
  onpointerdown,
  onpointermove,
  onpointerup,
  onpointercancel: endDrag,
  onpointerleave: hideTooltip,
  onkeydown,
});
onWidth(plot, draw);

export const timeline = {
  element: html(
    "div",
    { class: "timeline" },
    html("div", { class: "caption" }, caption, hint),
    plot,
  ),

  /**
   * @param {import("../app/selection.js").Selection} selection
   * @param {Track[]} tracks
   * @param {string} type The one to draw, if the profiles have it.
   * @param {boolean} compares
   */
  show({ span, range, baseRange }, tracks, type, compares) {
    const track =
      [type, ...USUAL_TYPES]
        .map((name) => tracks.find((each) => each.type === name))
        .find(Boolean) ?? tracks[0];
    shown = { span, range, baseRange: compares ? baseRange : null, track, compares };
    const peak = Math.max(0, ...(track?.values ?? []).map((value) => value ?? 0));
    caption.textContent = track
      ? `${typeName(track.type)}${peak ? `, up to ${level(track, peak)}` : ""}`
      : "";
    hint.textContent = `Drag to choose a range${compares ? ", with Shift for the baseline" : ""}`;
    draw();
  },
};
