// Choosing a baseline for the flame graph, scaling it, and listing what changed most.

import { html } from "../app/dom.js";
import { amount, percent, rangeOf, signed } from "../app/format.js";
import { rangeParameters } from "../app/selection.js";
import { change } from "../app/state.js";
import { picker } from "../parts/controls.js";
import { card, functionLink, note } from "../parts/pieces.js";
import { table } from "../parts/table.js";

/** @typedef {import("../app/types.js").Tree} Tree */
/** @typedef {import("../app/types.js").Scene<Tree>} Scene */
/** @typedef {import("../parts/controls.js").Choice} Choice */
/** @typedef {{tree: Tree, factor: number, explanation: string}} Baseline */

const RANGE = "range";
const VERSION = "version ";
const MOST_CHANGES = 10;

/** @type {Scene | null} */
let shown = null;

/**
 * The stretch just before the chosen one. If all is chosen, its halves are compared.
 * @param {Scene} scene
 */
function earlierRange({ state, senders, answer }) {
  const first = Math.min(...senders.map((sender) => Number(sender.start_ns))) / 1e6;
  const read = rangeOf(answer);
  const hasEarlier = (state.from || state.last) && first < read.from;
  const from = hasEarlier ? read.from : ((answer.view.snapshot ? first : read.from) + read.to) / 2;
  const base = rangeParameters({ from: Math.max(first, from - (read.to - from)), to: from });
  return {
    from: rangeParameters({ from, to: read.to }).from,
    last: "",
    base_from: base.from,
    base_to: base.to,
  };
}

/** @param {string} choice */
function compareWith(choice) {
  if (!shown) return;
  const none = { base_from: "", base_to: "", base_version: "" };
  if (choice === RANGE) return change({ ...none, ...earlierRange(shown) });
  if (!choice) return change({ ...none, scale: "" });
  const base_version = choice.slice(VERSION.length);
  const others = shown.senders
    .map((sender) => sender.version)
    .filter((each) => each && each !== base_version);
  change({ ...none, base_version, version: shown.state.version || others[0] || "" });
}

const against = picker("compare", "Compare with", compareWith);
const scale = picker("scale", "By", (scale) => change({ scale }));

export const comparisonControls = {
  elements: [against.element, scale.element],

  /** @param {Scene} scene */
  show(scene) {
    shown = scene;
    const { state, senders, answer, baseline } = scene;
    const versions = new Set(senders.map((sender) => sender.version).filter(Boolean));
    /** @type {Choice[]} */
    const others = [...(versions.size > 1 ? versions : [])]
      .filter((version) => version !== state.version)
      .sort()
      .map((version) => [VERSION + version, `Version ${version}`]);
    const chosen = state.base_version ? VERSION + state.base_version : baseline ? RANGE : "";
    against.show([["", "Nothing"], [RANGE, "Another range"], ...others], chosen);
    /** @type {Choice[]} */
    const scales = answer.view.snapshot
      ? [["", "Size"]]
      : [
          ["", "Rate"],
          ["sum", "Sum"],
        ];
    scale.show([...scales, ["share", "Share of total"]], state.scale);
    scale.element.hidden = !baseline;
  },
};

/**
 * Null if there is none, or if it has no profiles.
 * @param {Scene} scene
 * @returns {Baseline | null}
 */
export function scaledBaseline({ state, answer, baseline }) {
  if (!baseline?.input.profiles) return null;
  const tree = baseline.view;
  /** @type {(now: number, before: number, to: string) => Baseline} */
  const scaled = (now, before, to) => ({
    tree,
    factor: now / before,
    explanation: `The baseline is multiplied by ${(now / before).toPrecision(3)}, to the same ${to}.`,
  });
  if (state.scale === "share" && tree.total[0] > 0)
    return scaled(answer.view.total[0], tree.total[0], "total");
  if (!state.scale && !tree.snapshot && answer.profiled_ns > 0 && baseline.profiled_ns > 0) {
    return scaled(answer.profiled_ns, baseline.profiled_ns, "profiled time");
  }
  return { tree, factor: 1, explanation: "The baseline is not scaled." };
}

/**
 * @param {number} now
 * @param {number} before
 */
export function relativeChange(now, before) {
  if (!before || !now) return now ? "new" : "gone";
  return signed(now - before, (difference) => percent(difference, before));
}

/**
 * @param {Tree} tree
 * @param {Baseline} baseline
 */
export function biggestChanges(tree, baseline) {
  /** @type {Map<string, {name: string, now: number, before: number}>} */
  const rows = new Map();
  /** @type {(tree: Tree, side: "now" | "before", factor: number) => void} */
  const add = ({ names, name, self }, side, factor) => {
    const sums = new Float64Array(names.length);
    self.forEach((value, node) => (sums[name[node]] += value));
    names.forEach((text, index) => {
      const row = rows.get(text) ?? { name: text, now: 0, before: 0 };
      row[side] = sums[index] * factor;
      rows.set(text, row);
    });
  };
  add(tree, "now", 1);
  add(baseline.tree, "before", baseline.factor);
  return [...rows.values()]
    .filter((row) => Math.abs(row.now - row.before) >= 0.5)
    .sort((a, b) => Math.abs(b.now - b.before) - Math.abs(a.now - a.before))
    .slice(0, MOST_CHANGES);
}

/**
 * @param {ReturnType<typeof biggestChanges>} changes
 * @param {string} unit
 * @param {string} explanation
 */
export function changesCard(changes, unit, explanation) {
  /** @param {number} value */
  const format = (value) => amount(value, unit);
  const list = table(changes, [
    { title: "Function", kind: "text wide", cell: (row) => functionLink(row.name, "change") },
    { title: "Baseline", kind: "minor", cell: (row) => format(row.before) },
    { title: "Now", kind: "minor", cell: (row) => format(row.now) },
    {
      title: "Change",
      cell: ({ now, before }) =>
        html("span", { class: now > before ? "rose" : "fell" }, signed(now - before, format)),
    },
    { title: "Relative", cell: (row) => relativeChange(row.now, row.before) },
  ]);
  return card(
    "Biggest changes in self",
    note(explanation),
    changes.length ? list : note("Nothing changed."),
  );
}
