// The frame of a chart: its axes, and a cursor that the pointer or the arrow keys move.

import { clamp, html, onWidth, svg } from "../app/dom.js";
import { hideTooltip, showTooltip } from "../parts/tooltip.js";

/** @typedef {(value: number) => number} ToPixel */
/** @typedef {import("./scales.js").Scale} Scale */

/**
 * @typedef {object} Plan
 * @property {string} label For those who cannot see it.
 * @property {number} height
 * @property {Scale} x
 * @property {Scale} y
 * @property {(x: ToPixel, y: ToPixel) => SVGElement[]} marks
 * @property {number[]} stops The values of x where the cursor can rest, rising.
 * @property {(stop: number) => [title: string, lines: import("../parts/tooltip.js").Line[]]} describe
 */

const MARGIN = { left: 58, right: 12, top: 16, bottom: 24 };
const X_TICK_ROOM = 84;
const Y_TICK_ROOM = 30;

/**
 * Where each chart's cursor last was, by label, so that the keys carry on after new uploads.
 * @type {Map<string, number>}
 */
const lastStops = new Map();

/**
 * @param {Plan} plan
 * @param {number} width
 * @param {ToPixel} x
 * @param {ToPixel} y
 */
function axes(plan, width, x, y) {
  const right = width - MARGIN.right;
  const rows = plan.y
    .ticks((plan.height - MARGIN.top) / Y_TICK_ROOM)
    .flatMap(([value, label]) => [
      svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, label),
    ]);
  const columns = plan.x.ticks((right - MARGIN.left) / X_TICK_ROOM).map(([value, label]) => {
    const anchor = x(value) > width - 26 ? "end" : "middle";
    return svg("text", { x: x(value), y: plan.height - 6, "text-anchor": anchor }, label);
  });
  return [...rows, ...columns];
}

/** @param {Plan} plan */
export function chart(plan) {
  const { height, stops } = plan;
  const bottom = height - MARGIN.bottom;
  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: bottom, visibility: "hidden" });
  let width = 0;
  let stop = lastStops.get(plan.label) ?? -1;

  /** @type {ToPixel} */
  const x = (value) => MARGIN.left + plan.x.at(value) * (width - MARGIN.left - MARGIN.right);
  /** @type {ToPixel} */
  const y = (value) => bottom - plan.y.at(value) * (bottom - MARGIN.top);

  /** @param {number} index */
  function pointAt(index) {
    stop = clamp(index, 0, stops.length - 1);
    lastStops.set(plan.label, stop);
    const { left, top } = element.getBoundingClientRect();
    cursor.setAttribute("transform", `translate(${x(stops[stop])})`);
    cursor.setAttribute("visibility", "visible");
    showTooltip({ x: left + x(stops[stop]), y: top }, ...plan.describe(stop));
  }

  function leave() {
    cursor.setAttribute("visibility", "hidden");
    hideTooltip();
  }

  /** @param {PointerEvent} event */
  function onpointermove(event) {
    const pointer = event.clientX - element.getBoundingClientRect().left;
    const gaps = stops.map((value) => Math.abs(x(value) - pointer));
    pointAt(gaps.reduce((best, gap, index) => (gap < gaps[best] ? index : best), 0));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const index = { ArrowLeft: stop - 1, ArrowRight: stop + 1, Home: 0, End: Infinity }[event.key];
    if (event.key === "Escape") leave();
    if (index === undefined) return;
    event.preventDefault();
    pointAt(index);
  }

  const element = html("div", {
    class: "chart",
    role: "img",
    tabindex: 0,
    "aria-label": `${plan.label}. The arrow keys read its values.`,
    "data-key": plan.label,
    "--height": `${height}px`,
    onpointermove,
    onpointerleave: leave,
    onblur: leave,
    onkeydown,
  });
  onWidth(element, (newWidth) => {
    width = newWidth;
    element.replaceChildren(
      svg("svg", { width, height }, axes(plan, width, x, y), plan.marks(x, y), cursor),
    );
  });
  return element;
}

/** @param {number[][]} points In pixels. */
export function pathThrough(points) {
  // A lone point becomes a dot, through the line's round cap.
  const steps = points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`);
  return `M${steps.join("L")}${points.length === 1 ? "h0" : ""}`;
}

/**
 * One line for each process.
 * @template {{process: string}} Point
 * @param {Point[]} points Oldest first.
 * @param {(point: Point) => number[]} place
 * @param {string} color
 */
export function linesByProcess(points, place, color) {
  return [...new Set(points.map((point) => point.process))].map((process) =>
    line(points.filter((point) => point.process === process).map(place), color),
  );
}

/**
 * @param {number[][]} points In pixels.
 * @param {string} color
 */
export function line(points, color) {
  return svg("path", {
    class: points.length > 1 ? "line" : "line dot",
    d: pathThrough(points),
    "--color": color,
  });
}

/** @param {[name: string, color: string][]} entries */
export function legend(entries) {
  const items = entries.map(([name, color]) =>
    html(
      "li",
      { title: name },
      html("i", { class: "swatch", "--color": color }),
      html("span", {}, name),
    ),
  );
  return html("ul", { class: "legend" }, items);
}
