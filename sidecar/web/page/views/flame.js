import { html, redraw } from "../app/dom.js";
import { amount, percent, plural, signed, typeName } from "../app/format.js";
import { change, currentState, urlWith } from "../app/state.js";
import { legend } from "../charts/chart.js";
import {
  biggestChanges,
  changesCard,
  comparisonControls,
  relativeChange,
  scaledBaseline,
} from "../flame/comparison.js";
import { frameAt, measureMatches, pathOf, rootFrame } from "../flame/frames.js";
import { graph } from "../flame/graph.js";
import { matcher, searchBox, typePicker } from "../parts/controls.js";
import { functionLink, moreLink, note } from "../parts/pieces.js";
import { noSamples } from "./empty.js";

/** @typedef {import("../app/types.js").Tree} Tree */
/** @typedef {import("../app/types.js").Scene<Tree>} Scene */
/** @typedef {import("../flame/frames.js").Frame} Frame */
/** @typedef {import("../parts/tooltip.js").Line} Line */

const CAVEATS = new Map([
  ["wall-time", "Waiting counts too. A counted function's time is in its caller's."],
  [
    "calls",
    "A frame includes its callees' calls. Counted functions have no stack, so they hang from the root.",
  ],
  ["latency-samples", "These samples have no stacks. Open a function for its histogram."],
  [
    "slow-calls",
    "Only each function's slowest few calls. One that is slow inside another counts in both.",
  ],
  ["alloc-size", "Estimated from sampled allocations."],
  ["alloc-samples", "Estimated from sampled allocations."],
  ["heap-live-size", "Estimated from sampled allocations."],
  ["heap-live-samples", "Estimated from sampled allocations."],
]);

const MOSTLY = 0.8;

const type = typePicker();
const search = searchBox("Search functions");
const invert = html(
  "button",
  {
    id: "invert",
    title: "Start from where the value is spent, and show the callers below",
    onclick: () => change({ inverted: currentState().inverted ? "" : "1", zoom: "" }),
  },
  "Inverted",
);
const toolbar = html(
  "div",
  { class: "toolbar" },
  type.element,
  invert,
  comparisonControls.elements,
  search.element,
);
const summary = html("div", { class: "summary" });
const footer = html("div", { class: "footer" });
const panel = html("section", { class: "card" });

/** @param {Scene} scene */
function build(scene) {
  const tree = scene.answer.view;
  const baseline = scaledBaseline(scene);
  return {
    inputs: inputsOf(scene),
    baseline,
    root: rootFrame(tree, baseline, Boolean(scene.state.inverted)),
    changes: baseline ? biggestChanges(tree, baseline) : [],
  };
}

/** @param {Scene} scene */
const inputsOf = ({ answer, baseline, state }) => [answer, baseline, state.inverted, state.scale];

/**
 * Kept through zooms and searches.
 * @type {ReturnType<typeof build> | null}
 */
let built = null;

/**
 * @param {Frame} frame
 * @param {Scene} scene
 * @returns {Line[]}
 */
function describe(frame, { answer, state }) {
  const { unit, total } = answer.view;
  /** @param {number} value */
  const format = (value) => amount(value, unit);
  /** @param {number} value */
  const share = (value) => `${format(value)} (${percent(value, total[0])})`;
  const { value, baseline } = frame;
  if (built?.baseline) {
    const difference = `${signed(value - baseline, format)} (${relativeChange(value, baseline)})`;
    return [
      ["Now", format(value)],
      ["Baseline", format(baseline)],
      ["Change", difference],
    ];
  }
  if (state.inverted) return [[frame.depth > 1 ? "Through this caller" : "Self", share(value)]];
  return [
    ["Total", share(value)],
    ["Self", share(frame.self)],
  ];
}

/**
 * A service's threads mostly wait, in their outermost functions, which leaves the work a sliver.
 * @param {Frame} root
 */
function wayPastWaiting(root) {
  const waiting = root.children.reduce((sum, frame) => sum + frame.self, 0);
  const [work] = root.children
    .flatMap((frame) => frame.children.slice(0, 1))
    .sort((a, b) => b.value - a.value);
  if (!work || waiting < MOSTLY * root.value) return null;
  const link = html(
    "a",
    { href: urlWith({ zoom: pathOf(work) }), "data-key": "work" },
    `Zoom to ${work.name}`,
  );
  return note(
    `${percent(waiting, root.value)} is in the outermost functions themselves, as when threads wait. `,
    link,
  );
}

/**
 * @param {Tree} tree
 * @param {Frame} zoom
 * @param {string} search
 */
function summarize(tree, zoom, search) {
  /** @param {number} value */
  const share = (value) => `${amount(value, tree.unit)} (${percent(value, tree.total[0])})`;
  const found = search ? measureMatches(tree, matcher(search)) : null;
  const matches = found?.functions
    ? `${plural(found.functions, "function matches", "functions match")}: ${share(found.value)}`
    : "No function matches";
  return [
    html("h2", {}, `${typeName(tree.type)} `, html("span", {}, amount(tree.total[0], tree.unit))),
    zoom.parent &&
      html(
        "p",
        { id: "zoomed" },
        functionLink(zoom.name, "zoom"),
        html("span", {}, share(zoom.value)),
      ),
    zoom.parent && moreLink("Reset zoom", { zoom: "" }),
    found && html("p", { id: "matches", role: "status" }, matches),
  ];
}

/** @type {import("../app/types.js").View<Tree>} */
export const flameView = {
  title: "Flame graph",
  route: "tree",
  parameters: ["label", "type"],
  compares: true,

  draw(scene) {
    const { state, answer } = scene;
    const tree = answer.view;
    type.show(scene.types, tree.type ?? state.type);
    search.show(state.search);
    invert.ariaPressed = String(Boolean(state.inverted));
    comparisonControls.show(scene);

    if (!built || inputsOf(scene).some((input, i) => input !== built?.inputs[i]))
      built = build(scene);
    const { root, baseline, changes } = built;
    if (root.width <= 0) return [toolbar, noSamples(state, tree.type)];

    const zoom = frameAt(root, state.zoom);
    const caveat = answer.input.folded_samples ? "There were too many stacks to keep apart. " : "";
    const showsWaiting = tree.type === "wall-time" && zoom === root && !baseline && !state.inverted;
    redraw(summary, [...summarize(tree, zoom, state.search), showsWaiting && wayPastWaiting(root)]);
    redraw(footer, [
      baseline &&
        legend([
          ["More than the baseline", "var(--rose)"],
          ["Less", "var(--fell)"],
        ]),
      note(
        baseline
          ? "A frame's width is both sides together."
          : caveat + (CAVEATS.get(tree.type) ?? ""),
      ),
      html("p", { class: "note hint" }, "Click or Enter zooms · Esc resets · O opens a function"),
    ]);
    redraw(panel, [summary, graph.element, footer]);
    graph.show({
      root,
      zoom,
      look: {
        unit: tree.unit,
        compares: Boolean(baseline),
        matches: state.search ? matcher(state.search) : null,
      },
      describe: (frame) => describe(frame, scene),
    });
    return [
      toolbar,
      scene.baseline &&
        !baseline &&
        html("p", { class: "notice" }, "The baseline has no profiles, so nothing is compared."),
      panel,
      baseline && changesCard(changes, tree.unit, baseline.explanation),
    ];
  },
};
