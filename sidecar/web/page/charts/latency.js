// A function's latencies. Both charts are logarithmic, so that one slow call in a million shows.

import { svg } from "../app/dom.js";
import { count, duration, milliseconds, moment, percent } from "../app/format.js";
import { chart, legend, linesByProcess, pathThrough } from "./chart.js";
import { countScale, durationScale, timeScale } from "./scales.js";

const HEIGHT = 230;

/** A bucket's calls are within 5% of its value. */
const BUCKET_REACH = 1.035;

const PERCENTILES = /** @type {const} */ ([
  ["max", "max_ns", "var(--series-1)"],
  ["p99", "p99_ns", "var(--series-2)"],
  ["p50", "p50_ns", "var(--series-3)"],
]);

/** @param {import("../app/types.js").Latency} latency With calls. */
export function histogram(latency) {
  const { buckets } = latency;
  const stops = buckets.map((bucket) => bucket.latency_ns);
  const scale = countScale(Math.max(...buckets.map((bucket) => bucket.count)));
  return chart({
    label: "Histogram of latencies",
    height: HEIGHT,
    x: durationScale(stops[0] / BUCKET_REACH, stops[stops.length - 1] * BUCKET_REACH),
    y: scale,
    stops,
    marks(x, y) {
      const bars = buckets.map(({ latency_ns: ns, count }) => {
        const width = Math.max(1.5, x(ns * BUCKET_REACH) - x(ns / BUCKET_REACH));
        const kind = ns > latency.p99_ns ? "bar tail" : "bar";
        return svg("rect", {
          class: kind,
          x: x(ns) - width / 2,
          y: y(count),
          width,
          height: y(0) - y(count),
        });
      });
      const rules = /** @type {const} */ ([
        ["p50", latency.p50_ns, "end"],
        ["p99", latency.p99_ns, "start"],
      ]).flatMap(([name, ns, anchor]) => [
        svg("line", { class: "rule", x1: x(ns), x2: x(ns), y1: 2, y2: y(0) }),
        svg("text", { x: x(ns) + (anchor === "end" ? -4 : 4), y: 10, "text-anchor": anchor }, name),
      ]);
      return [...bars, ...rules];
    },
    describe(stop) {
      const slower = buckets.slice(stop + 1).reduce((sum, bucket) => sum + bucket.count, 0);
      return [
        `About ${duration(stops[stop])}`,
        [
          ["Calls", count(buckets[stop].count)],
          ["Slower calls", `${count(slower)} (${percent(slower, latency.count)})`],
        ],
      ];
    },
  });
}

/** @param {import("../app/types.js").FunctionDetail["history"]} history Not empty. */
export function percentileChart(history) {
  const stops = history.map((point) => milliseconds(point.end_ns));
  return chart({
    label: "Percentiles over time",
    height: HEIGHT,
    x: timeScale({ from: stops[0], to: stops[stops.length - 1] }),
    y: durationScale(
      history.reduce((least, point) => Math.min(least, point.p50_ns), Infinity),
      history.reduce((most, point) => Math.max(most, point.max_ns), 0),
    ),
    stops,
    marks: (x, y) =>
      PERCENTILES.flatMap(([name, field, color]) => {
        /** @param {(typeof history)[number]} point */
        const place = (point) => [x(milliseconds(point.end_ns)), y(point[field])];
        if (name !== "max") return linesByProcess(history, place, color);
        // Each maximum is a single call, and a line through them would hide the rest.
        const d = history.map((point) => pathThrough([place(point)])).join("");
        return [svg("path", { class: "line dot", d, "--color": color })];
      }),
    describe(stop) {
      const point = history[stop];
      /** @type {import("../parts/tooltip.js").Line[]} */
      const lines = PERCENTILES.map(([name, field, color]) => [
        name,
        duration(point[field]),
        color,
      ]);
      return [
        `${moment(stops[stop])} · ${point.process}`,
        [...lines, ["Calls", count(point.count)]],
      ];
    },
  });
}

export const percentileLegend = () => legend(PERCENTILES.map(([name, , color]) => [name, color]));
