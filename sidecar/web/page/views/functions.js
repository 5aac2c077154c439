import { html } from "../app/dom.js";
import { amount, count, duration, percent, plural, typeName, UNKNOWN } from "../app/format.js";
import { change } from "../app/state.js";
import { matcher, searchBox, typePicker } from "../parts/controls.js";
import { card, functionLink, meter, modeTag, note } from "../parts/pieces.js";
import { table } from "../parts/table.js";
import { noSamples } from "./empty.js";

/** @typedef {import("../app/types.js").FunctionRow} Row */
/** @typedef {import("../app/types.js").FunctionTable} FunctionTable */

const PAGE_ROWS = 200;

/** @type {Map<string, (row: Row) => number | string | null | undefined>} */
const ORDERS = new Map(
  Object.entries({
    function: (/** @type {Row} */ row) => row.function,
    mode: (/** @type {Row} */ row) => row.mode,
    calls: (/** @type {Row} */ row) => row.calls,
    self: (/** @type {Row} */ row) => row.self,
    total: (/** @type {Row} */ row) => row.total,
    p50: (/** @type {Row} */ row) => row.latency?.p50_ns,
    p99: (/** @type {Row} */ row) => row.latency?.p99_ns,
    max: (/** @type {Row} */ row) => row.latency?.max_ns,
  }),
);

const type = typePicker();
const search = searchBox("Filter functions");
const toolbar = html("div", { class: "toolbar" }, type.element, search.element);
let rowLimit = PAGE_ROWS;

/** @param {string} sort A column's name, with a minus for descending. */
function readOrder(sort) {
  const column = sort.replace(/^-/, "");
  return ORDERS.has(column)
    ? { column, descends: sort !== column }
    : { column: "self", descends: true };
}

/**
 * Rows without a value come last, whichever the direction.
 * @param {Row[]} rows
 * @param {ReturnType<typeof readOrder>} order
 */
function sorted(rows, { column, descends }) {
  const keyed = rows.map((row) => ({ row, key: ORDERS.get(column)?.(row) ?? null }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (Number(a > b) - Number(a < b)) * (descends ? -1 : 1);
  });
  return keyed.map(({ row }) => row);
}

/**
 * A counted function's wall time is not zero but unknown: it is in its caller's.
 * @param {Row} row
 * @param {string} type
 */
export const hasValue = (row, type) =>
  !(type === "wall-time" && row.total === 0 && !row.timed_calls);

/**
 * @param {Row[]} rows
 * @param {FunctionTable} view
 * @param {ReturnType<typeof readOrder>} order
 */
function functionTable(rows, view, order) {
  /** @type {(column: string, startsDescending?: boolean) => import("../parts/table.js").Column<Row>["sort"]} */
  const sort = (column, startsDescending = true) => {
    const isChosen = column === order.column;
    const descends = isChosen ? !order.descends : startsDescending;
    return {
      direction: !isChosen ? undefined : order.descends ? "descending" : "ascending",
      choose: () => change({ sort: descends ? `-${column}` : column }, { replace: true }),
    };
  };
  /** @param {"self" | "total"} field */
  const value = (field) => (/** @type {Row} */ row) =>
    hasValue(row, view.type)
      ? [
          `${amount(row[field], view.unit)} `,
          html(
            "small",
            { class: "share minor" },
            percent(row[field], view.total),
            meter(row[field], view.total),
          ),
        ]
      : [`${UNKNOWN} `, html("small", { class: "share minor" })];
  const hasCalls = view.functions.some((row) => row.mode);
  return table(rows, [
    {
      title: "Function",
      kind: "text wide",
      sort: sort("function", false),
      cell: (row) => functionLink(row.function),
    },
    hasCalls && {
      title: "Mode",
      kind: "text minor",
      sort: sort("mode", false),
      cell: (row) => modeTag(row.mode),
    },
    hasCalls && { title: "Calls", sort: sort("calls"), cell: (row) => count(row.calls) },
    {
      title: "Self",
      kind: "shared",
      hint: "In the function itself",
      sort: sort("self"),
      cell: value("self"),
    },
    {
      title: "Total",
      kind: "shared",
      hint: "In it and all that it calls",
      sort: sort("total"),
      cell: value("total"),
    },
    hasCalls && { title: "p50", sort: sort("p50"), cell: (row) => duration(row.latency?.p50_ns) },
    hasCalls && { title: "p99", sort: sort("p99"), cell: (row) => duration(row.latency?.p99_ns) },
    hasCalls && { title: "Max", sort: sort("max"), cell: (row) => duration(row.latency?.max_ns) },
  ]);
}

/** @type {import("../app/types.js").View<FunctionTable>} */
export const functionsView = {
  title: "Functions",
  route: "functions",
  parameters: ["label", "type"],

  draw({ state, answer: { view }, types }) {
    type.show(types, view.type ?? state.type);
    search.show(state.search);
    if (view.functions.length === 0) return [toolbar, noSamples(state, view.type)];

    const order = readOrder(state.sort);
    const matches = matcher(state.search);
    const rows = sorted(
      view.functions.filter((row) => matches(row.function)),
      order,
    );
    const list = html("div", { id: "functions" });
    const more = html(
      "button",
      { "data-key": "more rows", onclick: () => showRows(rowLimit * 2) },
      "Show more",
    );
    /** @param {number} limit */
    const showRows = (limit) => {
      rowLimit = limit;
      list.replaceChildren(
        rows.length
          ? functionTable(rows.slice(0, limit), view, order)
          : note("No function matches."),
      );
      more.hidden = rows.length <= limit;
    };
    showRows(rowLimit);
    const whole = `${typeName(view.type)}: ${amount(view.total, view.unit)} in all`;
    return [toolbar, card(plural(rows.length, "function"), note(whole), list, more)];
  },
};
