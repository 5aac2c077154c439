// The live heap over time, in layers by stack, under the process's RSS.

import { html, svg } from "../app/dom.js";
import { bytes, milliseconds, moment } from "../app/format.js";
import { chart, legend, line, pathThrough } from "./chart.js";
import { byteScale, timeScale } from "./scales.js";

/** @typedef {import("../app/types.js").Heap} Heap */
/** @typedef {import("../app/types.js").Leak} Leak */

const GROWING_COLORS = ["var(--series-1)", "var(--growing-2)", "var(--growing-3)"];
const CALM_COLORS = ["var(--series-2)", "var(--series-3)", "var(--series-4)", "var(--series-5)"];
export const OTHER_COLOR = "var(--series-other)";
const RSS_COLOR = "var(--text)";

/** A layer with less of the heap than this would be too thin to see. */
const LEAST_SHARE = 0.01;

/** @param {Leak} leak */
export const isGrowing = (leak) => leak.trend === "growing";

/**
 * The stacks that get a layer, from the bottom up: the largest, then those that grow.
 * @param {Heap} heap
 * @returns {Map<Leak, string>}
 */
export function layerColors(heap) {
  const most = Math.max(...heap.snapshots.map((snapshot) => snapshot.live_bytes));
  const calm = heap.stacks
    .filter((leak) => !isGrowing(leak) && Math.max(...leak.series) >= most * LEAST_SHARE)
    .sort((a, b) => b.bytes - a.bytes);
  /** @type {(leaks: Leak[], colors: string[]) => [Leak, string][]} */
  const paint = (leaks, colors) =>
    leaks.slice(0, colors.length).map((leak, i) => [leak, colors[i]]);
  return new Map([
    ...paint(calm, CALM_COLORS),
    ...paint(heap.stacks.filter(isGrowing), GROWING_COLORS),
  ]);
}

/** @param {Heap} heap */
function layersOf(heap) {
  const named = [...layerColors(heap)].map(([leak, color]) => ({
    name: leak.function,
    color,
    series: leak.series,
  }));
  const rest = heap.snapshots.map(({ live_bytes }, i) =>
    named.reduce((left, { series }) => left - series[i], live_bytes),
  );
  const other = { name: "Other stacks", color: OTHER_COLOR, series: rest };
  return rest.some((size) => size > 0) ? [other, ...named] : named;
}

/**
 * @param {Heap} heap
 * @param {number} height
 */
export function heapChart(heap, height) {
  const { snapshots } = heap;
  const layers = layersOf(heap);
  const times = snapshots.map((snapshot) => milliseconds(snapshot.time_ns));
  const rss = snapshots.flatMap(({ rss_bytes }, i) =>
    rss_bytes === null ? [] : [[times[i], rss_bytes]],
  );
  const drawing = chart({
    label: "Live heap over time",
    height,
    x: timeScale({ from: times[0], to: times[times.length - 1] }),
    y: byteScale(
      Math.max(...snapshots.map((each) => Math.max(each.live_bytes, each.rss_bytes ?? 0))),
    ),
    stops: times,
    marks(x, y) {
      /** @type {(sizes: number[]) => number[][]} A lone snapshot is drawn as a column. */
      const edge = (sizes) =>
        sizes.length > 1
          ? sizes.map((size, i) => [x(times[i]), y(size)])
          : [-24, 24].map((side) => [x(times[0]) + side, y(sizes[0])]);
      let floor = times.map(() => 0);
      const areas = layers.map(({ series, color }) => {
        const below = floor;
        floor = below.map((size, i) => size + series[i]);
        const d = `${pathThrough([...edge(floor), ...edge(below).reverse()])}Z`;
        return svg("path", { class: "area", d, "--color": color });
      });
      if (rss.length === 0) return areas;
      return [
        ...areas,
        line(
          rss.map(([time, size]) => [x(time), y(size)]),
          RSS_COLOR,
        ),
      ];
    },
    describe(stop) {
      /** @type {import("../parts/tooltip.js").Line[]} */
      const lines = layers.map(({ name, series, color }) => [name, bytes(series[stop]), color]);
      const { rss_bytes, live_bytes } = snapshots[stop];
      return [
        moment(times[stop]),
        [
          ["RSS", bytes(rss_bytes), RSS_COLOR],
          ...lines.reverse(),
          ["Live heap", bytes(live_bytes)],
        ],
      ];
    },
  });
  /** @type {[string, string][]} */
  const entries = layers.map(({ name, color }) => [name, color]);
  if (rss.length > 0) entries.push(["RSS", RSS_COLOR]);
  return html("div", {}, drawing, legend(entries.reverse()));
}

/**
 * @param {number[]} series
 * @param {string} color
 */
export function sparkline(series, color) {
  const [width, height] = [96, 20];
  const most = Math.max(1, ...series);
  const points = series.map((size, i) => [
    2 + ((width - 4) * i) / Math.max(series.length - 1, 1),
    height - 2 - ((height - 4) * size) / most,
  ]);
  const attributes = { class: "sparkline", width, height, "aria-hidden": "true" };
  return svg("svg", attributes, line(points, color));
}
