import { html } from "../app/dom.js";
import { count, duration, milliseconds, moment, plural } from "../app/format.js";
import { card, code, functionLink, note, stackList, tag } from "../parts/pieces.js";
import { table } from "../parts/table.js";
import { emptyCard } from "./empty.js";

/** @typedef {import("../app/types.js").SlowCall} SlowCall */
/** @typedef {import("../app/types.js").SlowFunction} SlowFunction */

/** Links from a slow call lead to times, whatever type was last shown. */
const TO_TIMES = { type: "" };

/** @param {SlowCall} call */
const callKey = (call) => `call ${call.end_ns} ${call.thread_id} ${call.stack.length}`;

/** @param {SlowCall} call */
function callDetail(call) {
  const { victim, process, thread_name, thread_id, span_id, labels } = call;
  const facts = [
    ["Process", process.name],
    ["Thread", thread_name ? `${thread_name} (${thread_id})` : String(thread_id)],
    ["Span", span_id],
    ["Labels", labels],
    [
      "Held up",
      victim &&
        `${victim.function}: ${duration(victim.duration_ns)}, usually ${duration(victim.latency?.p50_ns)}`,
    ],
  ].flatMap(([caption, text]) => (text ? [html("dt", {}, caption), html("dd", {}, text)] : []));
  return html(
    "div",
    { class: "call" },
    stackList(call.stack, callKey(call), TO_TIMES),
    html("dl", { class: "facts" }, facts),
  );
}

/**
 * @param {SlowCall[]} calls
 * @param {{showsFunction: boolean, opensFirst: boolean}} options
 */
export function slowCallTable(calls, { showsFunction, opensFirst }) {
  return table(
    calls,
    [
      { title: "Took", cell: (call) => html("b", {}, duration(call.duration_ns)) },
      showsFunction && {
        title: "In",
        kind: "text wide",
        cell: (call) => functionLink(call.stack[0].function, callKey(call), TO_TIMES),
      },
      {
        title: "Labels",
        kind: showsFunction ? "text minor" : "text wide",
        cell: (call) => call.labels,
      },
      { title: "Thread", kind: "text minor", cell: (call) => call.thread_name },
      { title: "Ended", cell: (call) => moment(milliseconds(call.end_ns)) },
    ],
    { key: callKey, content: callDetail, startsOpen: (call) => opensFirst && call === calls[0] },
  );
}

/**
 * @param {SlowFunction[]} groups
 * @param {boolean} unfolds
 */
export function slowFunctionTable(groups, unfolds) {
  /** @type {import("../parts/table.js").Folding<SlowFunction>} */
  const folding = {
    key: (group) => `slow ${group.function}`,
    content: (group) => slowCallTable(group.calls, { showsFunction: false, opensFirst: true }),
    startsOpen: (group) => group === groups[0] && group.stall,
  };
  /** @param {SlowFunction} group */
  const name = (group) =>
    html(
      "div",
      { class: "named" },
      functionLink(group.function, "slow", TO_TIMES),
      !unfolds && group.stall && tag("stall", "problem"),
    );
  return table(
    groups,
    [
      { title: "Function", kind: "text wide", cell: name },
      { title: "Worst", cell: (group) => html("b", {}, duration(group.calls[0]?.duration_ns)) },
      { title: "p50", kind: "minor", cell: (group) => duration(group.latency?.p50_ns) },
      unfolds && { title: "p99", kind: "minor", cell: (group) => duration(group.latency?.p99_ns) },
      {
        title: "Seen",
        hint: "The agent keeps only the slowest few, so there may have been more",
        cell: (group) => count(group.blamed),
      },
    ],
    unfolds ? folding : undefined,
  );
}

/** @param {import("../app/types.js").Answer<unknown>} answer */
export function whyNoSlowCalls({ input }) {
  return input.types.some(({ type }) => type === "slow-calls")
    ? note(
        "No timed call reached ",
        code("PROFILING_SLOW_CALL_THRESHOLD"),
        ", which is 1 ms unless set.",
      )
    : note("Calls are timed only in programs built with ", code("-fxray-instrument"), ".");
}

/** @type {import("../app/types.js").View<{functions: SlowFunction[], function_count: number}>} */
export const slowView = {
  title: "Slow calls",
  route: "slow",
  parameters: ["label"],

  draw({ answer }) {
    const { functions, function_count } = answer.view;
    if (functions.length === 0) return [emptyCard("No slow calls", whyNoSlowCalls(answer))];
    /** @type {(title: string, meaning: string, groups: SlowFunction[]) => HTMLElement | false} */
    const section = (title, meaning, groups) =>
      groups.length > 0 && card(title, note(meaning), slowFunctionTable(groups, true));
    return [
      section(
        "Stalls",
        "Far slower than usual, blamed on the innermost slow function",
        functions.filter((group) => group.stall),
      ),
      section(
        "Usually slow",
        "As a loop that waits is",
        functions.filter((group) => !group.stall),
      ),
      function_count > functions.length &&
        note(`${plural(function_count - functions.length, "lesser function")} left out.`),
    ];
  },
};
