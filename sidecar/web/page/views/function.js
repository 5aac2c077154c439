import { html } from "../app/dom.js";
import { amount, count, duration, percent, typeName } from "../app/format.js";
import { opening } from "../app/state.js";
import { histogram, percentileChart, percentileLegend } from "../charts/latency.js";
import { typePicker } from "../parts/controls.js";
import {
  card,
  code,
  explainMode,
  figures,
  functionLink,
  meter,
  modeTag,
  moreLink,
  note,
} from "../parts/pieces.js";
import { table } from "../parts/table.js";
import { hasValue } from "./functions.js";
import { slowCallTable } from "./slow.js";

/** @typedef {import("../app/types.js").FunctionDetail} FunctionDetail */

const MOST_CALLERS = 20;
const MOST_SLOW_CALLS = 10;

const type = typePicker();
const toolbar = html("div", { class: "toolbar" }, type.element);

/**
 * @param {string} name
 * @param {FunctionDetail} view
 */
function headCard(name, { table, latency }) {
  const row = table.functions.at(0);
  const timed = latency.count > 0 ? latency : null;
  const valued = row && hasValue(row, table.type) ? row : null;
  return html(
    "section",
    { class: "card" },
    html(
      "div",
      { class: "card-head" },
      html("h1", {}, html("code", {}, name), modeTag(row?.mode ?? null)),
      moreLink("Find in the flame graph", opening("flame", { search: name })),
    ),
    figures([
      row?.calls != null && ["Calls", count(row.calls)],
      valued && ["Self", amount(valued.self, table.unit), percent(valued.self, table.total)],
      valued && ["Total", amount(valued.total, table.unit), percent(valued.total, table.total)],
      timed && ["p50", duration(timed.p50_ns)],
      timed && ["p90", duration(timed.p90_ns)],
      timed && ["p99", duration(timed.p99_ns)],
      timed && ["p99.9", duration(timed.p999_ns)],
      timed && ["Max", duration(timed.max_ns)],
    ]),
    !row && note(`It has no samples of ${table.type ?? "this type"} in these profiles.`),
    row?.mode && row.mode !== "timed" && note(explainMode(row.mode)),
  );
}

/** @param {FunctionDetail} view */
function latencyCards({ latency, history, table }) {
  if (latency.count === 0) {
    const advice =
      table.functions.at(0)?.mode === "counted"
        ? ["To time it whatever the cost, name it in ", code("PROFILING_FUNCTIONS_TIMED"), "."]
        : ["Only functions with sleds are timed."];
    return card("Latency", null, note("No timed call of it ended in these profiles. ", advice));
  }
  return html(
    "div",
    { class: "columns" },
    card("Histogram", note(`${count(latency.count)} timed calls, log scales`), histogram(latency)),
    history.length > 0 &&
      card("Percentiles over time", percentileLegend(), percentileChart(history)),
  );
}

/** @param {FunctionDetail} view */
function callersCard({ callers, table: { unit, type } }) {
  const sum = callers.reduce((total, caller) => total + caller.value, 0);
  const list = table(callers.slice(0, MOST_CALLERS), [
    {
      title: "Caller",
      kind: "text wide",
      cell: (caller) => functionLink(caller.function, "caller"),
    },
    { title: typeName(type), cell: (caller) => amount(caller.value, unit) },
    { title: "Share", cell: (caller) => [percent(caller.value, sum), meter(caller.value, sum)] },
  ]);
  const rest =
    callers.length > MOST_CALLERS && note(`The first ${MOST_CALLERS} of ${count(callers.length)}`);
  return card(
    "Callers",
    rest,
    callers.length ? list : note("No stack of this type shows a caller."),
  );
}

/**
 * @param {string} name
 * @param {FunctionDetail} view
 */
function slowCard(name, { slow }) {
  const calls = slow
    .flatMap((group) => group.calls)
    .filter((call) => call.stack.some((frame) => frame.function === name))
    .sort((a, b) => b.duration_ns - a.duration_ns)
    .slice(0, MOST_SLOW_CALLS);
  if (calls.length === 0)
    return card("Slow calls", null, note("None was recorded in it or under it."));
  return card(
    "Slow calls",
    note("In it, or in what it called"),
    slowCallTable(calls, { showsFunction: true, opensFirst: true }),
  );
}

/** @type {import("../app/types.js").View<FunctionDetail>} */
export const functionView = {
  title: "Function",
  route: "function",
  parameters: ["label", "type", "function"],

  draw({ state, answer: { view }, types }) {
    type.show(types, view.table.type ?? state.type);
    const name = state.function;
    return [
      toolbar,
      headCard(name, view),
      latencyCards(view),
      callersCard(view),
      slowCard(name, view),
    ];
  },
};
