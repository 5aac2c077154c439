// What the page says when there is nothing to draw.

import { html } from "../app/dom.js";
import { typeName } from "../app/format.js";
import { code, moreLink, note } from "../parts/pieces.js";

/** @typedef {import("../app/state.js").State} State */

/**
 * @param {string} title
 * @param {import("../app/dom.js").Child[]} children
 */
export function emptyCard(title, ...children) {
  return html("section", { class: "card empty" }, html("h2", {}, title), children);
}

export function welcome() {
  const url = (location.origin + location.pathname).replace(/\/$/, "");
  /** @type {(title: string, ...lines: string[]) => HTMLElement} */
  const step = (title, ...lines) =>
    html("li", {}, html("h2", {}, title), html("pre", {}, lines.join("\n")));
  return html(
    "section",
    { class: "welcome" },
    html("h1", {}, "Send the first profile"),
    note("This server has none yet. The page will show it as soon as it arrives."),
    html(
      "ol",
      {},
      step(
        "Build with sleds, and link the agent",
        "clang -O2 -fxray-instrument -fxray-instruction-threshold=1 -c app.c",
        "clang app.o -lxray_agent -o app",
      ),
      step(
        "Run it",
        `export PROFILING_URL=${url}`,
        "export PROFILING_UPLOAD_PERIOD=5s PROFILING_HEAP_LIVE_ENABLED=true",
        "DD_SERVICE=app ./app",
      ),
    ),
    note("If this server needs a token, set ", code("PROFILING_BEARER_TOKEN"), " too."),
    note("No rebuild? ", code("LD_PRELOAD=libxray_agent.so.1"), " profiles any program's heap."),
    note("Already have profiles? ", code("xray-agent serve PATH..."), " shows files."),
    note("Nothing arrives? ", code("xray-agent doctor ./app"), " says why."),
  );
}

/** @param {State} state */
export function nothingChosen({ type }) {
  const everything = { env: "", version: "", process: "", from: "", to: "", last: "", type: "" };
  return emptyCard(
    "No profiles match",
    note(`None of the chosen processes sent a profile${type && ` with ${type}`} in this range.`),
    moreLink("Clear the filters", everything),
  );
}

/**
 * @param {State} state
 * @param {string | null} type
 */
export function noSamples({ label }, type) {
  return emptyCard(
    "No samples",
    note(
      `${type ? typeName(type) : "The total"} is zero in these profiles${label && ` for ${label}`}.`,
    ),
    label && moreLink("Show all labels", { label: "" }),
  );
}
