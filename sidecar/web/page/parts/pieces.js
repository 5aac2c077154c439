// Small things that several views are made of.

import { html } from "../app/dom.js";
import { opening, urlWith } from "../app/state.js";

/** @typedef {import("../app/dom.js").Child} Child */

const MODES = {
  timed: "Every call was timed.",
  counted: "Called too often to time. The count is exact, and its time is in its caller's.",
  mixed: "Timed at first or at times, and otherwise counted. Times cover only the timed calls.",
  estimated: "The count may be short.",
};

/**
 * @param {string} title
 * @param {Child} aside Goes to the right of the title.
 * @param {(Child | Child[])[]} children
 */
export function card(title, aside, ...children) {
  const head = html("div", { class: "card-head" }, html("h2", {}, title), aside);
  return html("section", { class: "card" }, head, ...children);
}

/** @param {(Child | Child[])[]} children */
export const note = (...children) => html("p", { class: "note" }, ...children);

/** @param {string} text */
export const code = (text) => html("code", {}, text);

/**
 * @param {string} text
 * @param {Partial<import("../app/state.js").State>} changes
 */
export function moreLink(text, changes) {
  const href = urlWith(changes);
  return html("a", { class: "more", href, "data-key": `${text} ${changes.function ?? ""}` }, text);
}

/**
 * @param {string} name
 * @param {string} [place] Tells it from other links to the function.
 * @param {Partial<import("../app/state.js").State>} [changes]
 */
export function functionLink(name, place = "", changes = {}) {
  const href = urlWith(opening("function", { function: name, ...changes }));
  return html("a", { class: "name", href, title: name, "data-key": `${place} ${name}` }, name);
}

/**
 * @param {string} text
 * @param {"problem" | "plain"} [tone]
 * @param {string} [title]
 */
export const tag = (text, tone = "plain", title) =>
  html("span", { class: `tag ${tone}`, title }, text);

/** @param {import("../app/types.js").FunctionRow["mode"]} mode */
export const modeTag = (mode) =>
  mode && html("span", { class: `mode ${mode}`, title: MODES[mode] }, mode);

/** @param {keyof MODES} mode */
export const explainMode = (mode) => MODES[mode];

/** @param {([caption: string, value: string, remark?: string] | false | null | undefined)[]} list */
export function figures(list) {
  const items = list.map(
    (figure) =>
      figure &&
      html(
        "div",
        {},
        html("dt", {}, figure[0]),
        html("dd", {}, figure[1], figure[2] && html("small", {}, ` ${figure[2]}`)),
      ),
  );
  return html("dl", { class: "figures" }, items);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function meter(part, whole) {
  return html("span", { class: "meter", "--share": whole > 0 ? Math.max(0, part / whole) : 0 });
}

/**
 * @param {import("../app/types.js").Stack} stack
 * @param {string} place
 * @param {Partial<import("../app/state.js").State>} [changes] For its links.
 */
export function stackList(stack, place, changes) {
  const frames = stack.map(({ function: name, file, line }, depth) => {
    const source = file && `${file.slice(file.lastIndexOf("/") + 1)}${line ? `:${line}` : ""}`;
    return html(
      "li",
      {},
      functionLink(name, `${place} ${depth}`, changes),
      source && html("span", { class: "source", title: file }, source),
    );
  });
  return html("ol", { class: "stack", "aria-label": "Stack, innermost first" }, frames);
}

/**
 * Names a stack from one drawing to the next.
 * @param {import("../app/types.js").Stack} stack
 */
export const stackKey = (stack) =>
  stack.map((frame) => `${frame.function}:${frame.line}`).join(";");
