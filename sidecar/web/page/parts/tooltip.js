// The one tooltip. It is a live region, so what the keyboard points at is also read aloud.

import { clamp, html } from "../app/dom.js";

/** @typedef {[caption: string, value: string, color?: string]} Line */

const GAP = 14;
const element = html("div", { class: "tooltip", role: "status", hidden: true });
document.body.append(element);
addEventListener("scroll", hideTooltip);

/**
 * @param {{x: number, y: number}} near In the viewport.
 * @param {import("../app/dom.js").Child} title
 * @param {Line[]} lines
 */
export function showTooltip({ x, y }, title, lines) {
  const rows = lines.flatMap(([caption, value, color]) => [
    html("dt", {}, color && html("i", { class: "swatch", "--color": color }), caption),
    html("dd", {}, value),
  ]);
  element.replaceChildren(html("strong", {}, title), html("dl", {}, rows));
  element.hidden = false;
  const { width, height } = element.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const left = x + GAP + width > clientWidth ? x - GAP - width : x + GAP;
  const top = y + GAP + height > clientHeight ? y - GAP - height : y + GAP;
  element.style.translate = `${clamp(left, 4, clientWidth)}px ${clamp(top, 4, clientHeight)}px`;
}

export function hideTooltip() {
  element.hidden = true;
}
