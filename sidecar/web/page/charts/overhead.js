import { milliseconds, moment, overhead } from "../app/format.js";
import { chart, linesByProcess } from "./chart.js";
import { percentScale, timeScale } from "./scales.js";

/**
 * The agent's estimate of what timing cost in each window. Null if fewer than two have one.
 * @param {import("../app/types.js").Health} health
 */
export function overheadChart({ windows, max_overhead_percent }) {
  const points = windows
    .flatMap(({ process, end_ns, overhead_percent: share }) =>
      share === null ? [] : { process, time: milliseconds(end_ns), share },
    )
    .sort((a, b) => a.time - b.time);
  if (points.length < 2) return null;
  const stops = points.map((point) => point.time);
  return chart({
    label: "The cost of timing",
    height: 110,
    x: timeScale({ from: stops[0], to: stops[stops.length - 1] }),
    y: percentScale(max_overhead_percent ?? 0),
    stops,
    marks: (x, y) =>
      linesByProcess(points, ({ time, share }) => [x(time), y(share)], "var(--series-2)"),
    describe: (stop) => [
      `${moment(stops[stop])} · ${points[stop].process}`,
      [["Cost of timing", overhead(points[stop].share)]],
    ],
  });
}
