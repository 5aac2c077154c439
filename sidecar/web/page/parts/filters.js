// Chooses the service, its processes, a label and the time.

import { html } from "../app/dom.js";
import { ALL_SERVICES, change } from "../app/state.js";
import { picker } from "./controls.js";

/** @typedef {import("../app/state.js").State} State */
/** @typedef {import("../app/types.js").Sender} Sender */
/** @typedef {import("./controls.js").Choice} Choice */

const MOST_PROCESSES = 300;
const CUSTOM = "custom";
const NO_BASELINE = { base_from: "", base_to: "", base_version: "" };

/** @type {Choice[]} */
const RANGES = [
  ["", "All"],
  ["1m", "Last minute"],
  ["5m", "Last 5 minutes"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["1d", "Last day"],
];

const service = picker("service", "Service", (service) =>
  change({
    service,
    env: "",
    version: "",
    process: "",
    label: "",
    type: "",
    zoom: "",
    ...NO_BASELINE,
  }),
);
const env = picker("env", "Environment", (env) => change({ env, process: "" }));
const version = picker("version", "Version", (version) => change({ version, process: "" }));
const process = picker("process", "Process", (process) => change({ process }));
const label = picker("label", "Label", (label) => change({ label }));
const time = picker("time", "Time", (last) => {
  if (last !== CUSTOM) change({ last, from: "", to: "", limit: "" });
});

/**
 * @param {Sender[]} senders
 * @param {"service" | "env" | "version"} field
 * @returns {Choice[]}
 */
function distinct(senders, field) {
  const values = new Set(senders.map((sender) => sender[field]).filter(Boolean));
  return [...values].sort().map((value) => [value, value]);
}

/**
 * @param {Sender} sender
 * @returns {Choice}
 */
function processChoice({ id, pid, runtime_id, host }) {
  const name = pid ? `pid ${pid}` : runtime_id.slice(0, 8) || `process ${id}`;
  return [String(id), host ? `${name} on ${host}` : name];
}

/**
 * Shown only where there is something to choose.
 * @param {ReturnType<typeof picker>} control
 * @param {Choice[]} choices
 * @param {string} chosen
 */
function showIfSeveral({ element, show }, choices, chosen) {
  show([["", "All"], ...choices], chosen);
  element.hidden = choices.length < 2 && !chosen;
}

export const filters = {
  element: html(
    "div",
    { class: "filters" },
    [service, env, version, process, label, time].map((control) => control.element),
  ),

  /**
   * @param {State} state
   * @param {Sender[]} everyone
   * @param {import("../app/types.js").View<unknown>} view
   */
  show(state, everyone, view) {
    const senders = everyone.filter((each) => [ALL_SERVICES, each.service].includes(state.service));
    const processes = senders.filter(
      (each) => ["", each.env].includes(state.env) && ["", each.version].includes(state.version),
    );
    const listed = processes.slice(0, MOST_PROCESSES).sort((a, b) => b.id - a.id);
    service.show([...distinct(everyone, "service"), [ALL_SERVICES, "All services"]], state.service);
    showIfSeveral(env, distinct(senders, "env"), state.env);
    showIfSeveral(version, distinct(senders, "version"), state.version);
    process.show([["", `All (${processes.length})`], ...listed.map(processChoice)], state.process);
    label.element.hidden = !view.parameters.includes("label");
    const isCustom = !state.last && (state.from || state.to);
    if (isCustom) time.show([...RANGES, [CUSTOM, "From the timeline"]], CUSTOM);
    else time.show(RANGES, state.last);
  },

  /**
   * @param {State} state
   * @param {{key: string, value: string}[]} labels
   */
  showLabels(state, labels) {
    /** @type {Choice[]} */
    const choices = labels
      .filter(({ key }) => key !== "mode")
      .map(({ key, value }) => [`${key}=${value}`, `${key}: ${value}`]);
    label.show([["", "Any"], ...choices.sort()], state.label);
  },
};
