// The bar at the top: the views, whether new uploads are followed, and the colours.

import { html, redraw, svg } from "../app/dom.js";
import { opening, urlWith } from "../app/state.js";

const TABS = [
  ["", "Overview"],
  ["flame", "Flame graph"],
  ["functions", "Functions"],
  ["slow", "Slow calls"],
  ["heap", "Live heap"],
];

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {string | null} theme */
function applyTheme(theme) {
  document.documentElement.dataset.theme = theme ?? (systemIsDark.matches ? "dark" : "light");
  dispatchEvent(new Event("themechange"));
}

/** Null if there is none, or if the browser keeps no data for sites. */
function savedTheme() {
  try {
    return localStorage.getItem("theme");
  } catch {
    return null;
  }
}

function switchTheme() {
  const toDark = document.documentElement.dataset.theme !== "dark";
  const theme = toDark ? "dark" : "light";
  applyTheme(theme);
  if (toDark === systemIsDark.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", theme);
}

applyTheme(savedTheme());
systemIsDark.addEventListener("change", () => applyTheme(savedTheme()));

const tabs = TABS.map(([, title]) => html("a", {}, title));
const status = html("span", { class: "status" });
const themeLabel = "Switch between light and dark";
const element = html(
  "header",
  {},
  html(
    "a",
    { class: "brand", href: "?" },
    html("img", { src: "page/icon.svg", alt: "" }),
    "xray-agent",
  ),
  html("nav", { "aria-label": "Views" }, tabs),
  status,
  html(
    "button",
    {
      class: "icon",
      id: "theme",
      title: themeLabel,
      "aria-label": themeLabel,
      onclick: switchTheme,
    },
    svg(
      "svg",
      { viewBox: "0 0 16 16" },
      svg("circle", { cx: 8, cy: 8, r: 6.25, fill: "none" }),
      svg("path", { d: "M8 1.75a6.25 6.25 0 0 1 0 12.5z" }),
    ),
  ),
);

export const header = {
  element,

  /**
   * @param {import("../app/state.js").State} state
   * @param {boolean} isWell
   */
  show(state, isWell) {
    const current = state.view === "function" ? "functions" : state.view;
    TABS.forEach(([view], index) => {
      tabs[index].href = urlWith(opening(view));
      tabs[index].ariaCurrent = view === current ? "page" : null;
    });
    const word = !isWell ? "Not updating" : state.to ? "Fixed range" : "Live";
    status.dataset.kind = !isWell ? "error" : state.to ? "fixed" : "live";
    if (status.textContent !== word) redraw(status, [new Text(word)]);
  },
};
