import { html } from "../app/dom.js";
import { amount, bytes, count, overhead, percent, typeName, typeset } from "../app/format.js";
import { senderId } from "../app/selection.js";
import { opening } from "../app/state.js";
import { heapChart } from "../charts/heap.js";
import { overheadChart } from "../charts/overhead.js";
import {
  card,
  figures,
  functionLink,
  meter,
  moreLink,
  note,
  stackList,
  tag,
} from "../parts/pieces.js";
import { table } from "../parts/table.js";
import { slowFunctionTable, whyNoSlowCalls } from "./slow.js";

/** @typedef {import("../app/types.js").Finding} Finding */
/** @typedef {import("../app/types.js").Overview} Overview */
/** @typedef {import("../app/types.js").Scene<Overview>} Scene */

const FRAMES_IN_A_FINDING = 4;

/**
 * The analysis's sentence, with the function's name set as code.
 * @param {string} sentence
 * @param {string | null} name
 */
function headline(sentence, name) {
  if (!name || !sentence.startsWith(name)) return html("h2", {}, typeset(sentence));
  return html("h2", {}, html("code", {}, name), typeset(sentence.slice(name.length)));
}

/**
 * @param {Finding} finding
 * @param {Scene} scene
 */
function findingCard(finding, { senders }) {
  const { kind, stack } = finding;
  const [, label, sentence] = /^([\w ]+): (.*)$/s.exec(finding.headline) ?? [
    "",
    kind,
    finding.headline,
  ];
  const process = senderId(finding.process, senders);
  const isOfHeap = kind !== "stall";
  const changes = isOfHeap ? { type: "heap-live-size", process } : { type: "" };
  const link = isOfHeap
    ? moreLink("See it grow", opening("heap", { process }))
    : finding.function &&
      moreLink("See its calls", opening("function", { function: finding.function, ...changes }));
  return html(
    "article",
    { class: `card finding ${kind}` },
    html("div", { class: "card-head" }, tag(label, finding.problem ? "problem" : "plain"), link),
    headline(sentence, finding.function),
    finding.detail && note(typeset(finding.detail)),
    stack && stackList(stack.slice(0, FRAMES_IN_A_FINDING), `finding ${finding.function}`, changes),
  );
}

/**
 * Claims only what these profiles could have shown.
 * @param {Scene} scene
 */
function allClear({ state, answer: { view, input } }) {
  const judgedHeap = !state.label && view.leaks.heaps.some((heap) => !heap.advice);
  const timedCalls = input.types.some(({ type }) => type === "slow-calls");
  const absent = [judgedHeap && "leak", timedCalls && "stall"].filter(Boolean).join(" and no ");
  return absent ? html("p", { class: "notice clear" }, `No ${absent} in these profiles.`) : null;
}

/** @param {import("../app/types.js").FunctionTable} busiest */
function busiestCard({ functions, type, unit, total }) {
  const rows = functions.filter((row) => row.self > 0);
  if (rows.length === 0)
    return card("Busiest functions", null, note("No sample in these profiles has a stack."));
  const list = table(rows, [
    {
      title: "Function",
      kind: "text wide",
      cell: (row) => functionLink(row.function, "busiest", { type }),
    },
    { title: `${typeName(type)}, self`, cell: (row) => amount(row.self, unit) },
    { title: "Share", cell: (row) => [percent(row.self, total), meter(row.self, total)] },
  ]);
  return card("Busiest functions", moreLink("Flame graph", opening("flame", { type })), list);
}

/** @param {Scene} scene */
function slowCard({ answer }) {
  const { slow } = answer.view;
  if (slow.length === 0) return card("Worst slow calls", null, whyNoSlowCalls(answer));
  return card(
    "Worst slow calls",
    moreLink("All slow calls", opening("slow")),
    slowFunctionTable(slow, false),
  );
}

/** @param {Scene} scene */
function heapCard({ state, answer }) {
  const { heaps, advice } = answer.view.leaks;
  const link = moreLink("All stacks", opening("heap"));
  if (state.label)
    return card("Live heap", link, note("Allocations carry no labels, so this leaves them out."));
  if (heaps.length === 0) return card("Live heap", null, note(advice));
  const title = heaps.length > 1 ? `Live heap of ${heaps[0].process.name}` : "Live heap";
  return card(title, link, heapChart(heaps[0], 190), heaps[0].advice && note(heaps[0].advice));
}

/** @param {import("../app/types.js").Health} health */
function agentCard(health) {
  if (health.max_agent_memory_bytes === null && health.overhead_percent === null) {
    return card(
      "The agent",
      null,
      note("These profiles say nothing of the profiler that made them."),
    );
  }
  const losses = health.losses.map(({ kind, count }) => ({
    kind: kind.replaceAll("_", " "),
    count,
  }));
  if (health.missing_windows > 0)
    losses.push({ kind: "windows that never arrived", count: health.missing_windows });
  return card(
    "The agent",
    losses.length === 0 && note("It lost nothing"),
    figures([
      ["Cost of timing", overhead(health.overhead_percent), "of CPU"],
      ["Memory", bytes(health.max_agent_memory_bytes), "at most"],
      [
        "Functions",
        count(health.functions_timed),
        `timed, ${count(health.functions_counted)} counted`,
      ],
    ]),
    overheadChart(health),
    losses.length > 0 &&
      table(losses, [
        { title: "Lost", kind: "text wide", cell: (loss) => loss.kind },
        { title: "Count", cell: (loss) => count(loss.count) },
      ]),
  );
}

/** @type {import("../app/types.js").View<Overview>} */
export const overviewView = {
  title: "Overview",
  route: "overview",
  parameters: ["label"],

  draw(scene) {
    const { findings, busiest, health } = scene.answer.view;
    // Lesser stalls are in the table below.
    const stall = findings.find((finding) => finding.kind === "stall");
    const faults = findings.filter(
      (each) => each === stall || ["leak", "growth"].includes(each.kind),
    );
    const loss = findings.find((finding) => finding.kind === "loss");
    return [
      faults.length > 0
        ? html(
            "div",
            { class: "columns" },
            faults.map((each) => findingCard(each, scene)),
          )
        : allClear(scene),
      loss ? html("p", { class: "notice" }, loss.headline) : null,
      html(
        "div",
        { class: "columns" },
        heapCard(scene),
        slowCard(scene),
        busiestCard(busiest),
        agentCard(health),
      ),
    ];
  },
};
