// Says exactly which profiles the view is made of, and offers them as pprof.

import { html, redraw } from "../app/dom.js";
import { count, moment, period, plural, rangeOf } from "../app/format.js";
import { rangeParameters, senderId } from "../app/selection.js";
import { queryString, urlWith } from "../app/state.js";

/** @typedef {import("../app/types.js").Answer<any>} Answer */
/** @typedef {import("../app/types.js").Query} Query */

/** @param {Answer} answer */
const isSnapshot = ({ view }) => Boolean((view.table ?? view).snapshot);

/** @param {Answer} answer */
function describe(answer) {
  const { profiles, processes } = answer.input;
  if (profiles === 0) return "No profiles";
  const who = processes.length === 1 ? processes[0].name : `${count(processes.length)} processes`;
  const range = rangeOf(answer);
  if (isSnapshot(answer) && profiles === 1)
    return `One snapshot of ${who}, taken ${moment(range.to)}`;
  const last = isSnapshot(answer) ? ", of which only the last snapshot counts" : "";
  return `${period(range)} · ${plural(profiles, "profile")} of ${who}${last}`;
}

/**
 * @param {string} text
 * @param {Query} query
 * @param {Answer} answer
 * @param {import("../app/types.js").Sender[]} senders
 */
function downloadLink(text, query, answer, senders) {
  // Or else the server would add the snapshots of all the running processes.
  const { processes } = answer.input;
  const isOfOne = isSnapshot(answer) && processes.length === 1;
  const process = (isOfOne && senderId(processes[0], senders)) || query.process;
  const href = `api/merged${queryString({ ...query, process, limit: String(answer.read) })}`;
  const title = "These profiles merged into one, with all their labels";
  return answer.read > 0 && html("a", { href, download: true, title, "data-key": text }, text);
}

/** @param {Answer} answer */
function shortfall({ read, left_out }) {
  const href = urlWith({ limit: String(2 * (read + left_out)) });
  return html(
    "p",
    { class: "notice" },
    `Only the newest ${count(read)} of ${count(read + left_out)} profiles were read. `,
    html("a", { href, "data-key": "read all" }, "Read them all"),
    ", or choose a shorter range.",
  );
}

/**
 * @param {import("../app/state.js").State} state
 * @param {Answer} answer
 */
function pauseLink(state, answer) {
  const attributes = { "data-key": "pause", id: "pause" };
  if (state.to)
    return html("a", { ...attributes, href: urlWith({ to: "" }) }, "Follow new uploads");
  const href = urlWith({ to: rangeParameters(rangeOf(answer)).to });
  const title = "Fix the range's end, so that the address always shows these profiles";
  return answer.read > 0 && html("a", { ...attributes, href, title }, "Pause");
}

const element = html("div", { class: "scope" });

export const scope = {
  element,

  /**
   * @param {import("../app/types.js").Scene<any>} scene
   * @param {Query} query
   * @param {Query | null} baseQuery
   */
  show({ state, answer, baseline, senders }, query, baseQuery) {
    const cutShort = [answer, baseline].find((each) => each?.left_out);
    redraw(element, [
      html(
        "div",
        { class: "read" },
        html("p", {}, describe(answer)),
        baseline && html("p", {}, `Baseline: ${describe(baseline)}`),
      ),
      html(
        "div",
        { class: "actions" },
        pauseLink(state, answer),
        downloadLink("Download pprof", query, answer, senders),
        baseline &&
          downloadLink("Download baseline", { ...baseQuery, type: query.type }, baseline, senders),
      ),
      cutShort && shortfall(cutShort),
    ]);
  },

  clear: () => redraw(element, []),
};
