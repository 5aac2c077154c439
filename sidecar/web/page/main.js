// Loads what the URL asks for, draws it, and does so again when the URL changes or profiles arrive.

import { html, redraw } from "./app/dom.js";
import { select, timeParameter } from "./app/selection.js";
import { ask } from "./app/server.js";
import { ALL_SERVICES, currentState, followLink, onStateChange, urlWith } from "./app/state.js";
import { timeline } from "./charts/timeline.js";
import { filters } from "./parts/filters.js";
import { header } from "./parts/header.js";
import { scope } from "./parts/scope.js";
import { hideTooltip } from "./parts/tooltip.js";
import { nothingChosen, welcome } from "./views/empty.js";
import { flameView } from "./views/flame.js";
import { functionView } from "./views/function.js";
import { functionsView } from "./views/functions.js";
import { heapView } from "./views/heap.js";
import { overviewView } from "./views/overview.js";
import { slowView } from "./views/slow.js";

/** @typedef {import("./app/types.js").Query} Query */
/** @typedef {import("./app/types.js").View<any>} View */

const POLL_MS = 1000;
const MOST_SENDERS = "5000";

/** @type {Map<string, View>} */
const VIEWS = new Map(
  Object.entries({
    "": overviewView,
    flame: flameView,
    functions: functionsView,
    function: functionView,
    slow: slowView,
    heap: heapView,
  }),
);

const chooser = html("section", {
  class: "chooser",
  "aria-label": "Profiles to show",
  hidden: true,
});
const problem = html("p", { class: "notice error", role: "alert", hidden: true });
const main = html("main", { tabindex: -1 });

/**
 * The answers behind the last drawing, so that a zoom or a sort asks the server nothing new.
 * @type {Map<string, any>}
 */
let remembered = new Map();
let loading = new AbortController();
let drawnView = "";
let drawnKey = "";
let timer = 0;
let isPressed = false;

/** @param {AbortSignal} signal */
function rememberingAsker(signal) {
  /** @type {Map<string, any>} */
  const used = new Map();
  return {
    used,
    /**
     * Asks only if the query, or the profiles that `census` counts, have changed.
     * @param {string} route
     * @param {Query} query
     * @param {unknown} census
     */
    async get(route, query, census) {
      const key = JSON.stringify([route, query, census]);
      const answer = remembered.get(key) ?? (await ask(route, query, signal));
      signal.throwIfAborted();
      used.set(key, answer);
      return answer;
    },
  };
}

/** @typedef {ReturnType<typeof rememberingAsker>} Asker */

/**
 * Draws all but the view. Null if the server has no profiles.
 * @param {Asker} asker
 * @param {unknown} census
 * @param {View} view
 */
async function loadChooser(asker, census, view) {
  const { processes } = await asker.get("processes", { limit: MOST_SENDERS }, census);
  chooser.hidden = processes.length === 0;
  if (chooser.hidden) return null;
  if (!currentState().service) {
    // Named in the URL, or the page would jump to whichever service was last heard from.
    history.replaceState(null, "", urlWith({ service: processes[0].service || ALL_SERVICES }));
  }
  const state = currentState();
  filters.show(state, processes, view);
  const selection = select(state, processes);
  const span = { from: timeParameter(selection.span.from), to: timeParameter(selection.span.to) };
  const { tracks } = await asker.get("timeline", { ...selection.who, ...span }, census);
  return { state, selection, tracks };
}

/**
 * Loads the page's data, and returns the function that draws it.
 * @param {Asker} asker
 * @param {AbortSignal} signal
 * @returns {Promise<() => void>}
 */
async function load(asker, signal) {
  const view = VIEWS.get(currentState().view);
  if (!view) throw new Error(`There is no view called '${currentState().view}'.`);
  const census = await ask("census", {}, signal);
  const chosen = await loadChooser(asker, census, view);
  if (!chosen) return () => redraw(main, [welcome()]);

  const { state, selection, tracks } = chosen;
  const own = Object.fromEntries(view.parameters.map((name) => [name, state[name]]));
  /** @param {Query} query */
  const askView = async (query) =>
    asker.get(
      `views/${view.route}`,
      { ...query, ...own },
      await asker.get("census", query, census),
    );
  const baseQuery = view.compares ? selection.baseQuery : null;
  const [answer, baseline] = await Promise.all([
    askView(selection.query),
    baseQuery && askView(baseQuery),
  ]);

  return () => {
    const scene = { state, answer, baseline, types: tracks, senders: selection.senders };
    const type = own.type ?? "";
    document.title = `${view.title} · ${selection.who.service || "xray-agent"}`;
    filters.showLabels(state, answer.input.labels);
    timeline.show(
      selection,
      tracks,
      view === heapView ? "heap-live-size" : type,
      Boolean(baseline),
    );
    scope.show(scene, { ...selection.query, type }, baseQuery);
    redraw(main, answer.input.profiles > 0 ? view.draw(scene) : [nothingChosen(state)]);
  };
}

/** @param {unknown} error */
function showError(error) {
  const message = error instanceof Error ? error.message : String(error);
  if (problem.textContent !== message) problem.textContent = message;
  problem.hidden = false;
}

/** @param {boolean} isPoll Whether nothing but time has passed. */
async function refresh(isPoll) {
  clearTimeout(timer);
  loading.abort();
  const { signal } = (loading = new AbortController());
  const started = performance.now();
  const asker = rememberingAsker(signal);
  if (!isPoll) main.ariaBusy = "true";
  try {
    const draw = await load(asker, signal);
    const key = JSON.stringify([location.search, [...asker.used.keys()].sort()]);
    remembered = asker.used;
    if (key !== drawnKey) draw();
    drawnKey = key;
    problem.hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
    // What is there answers another question, or else is only getting old.
    if (!isPoll) clearView();
  }
  header.show(currentState(), problem.hidden);
  main.ariaBusy = "false";
  // A view that is slow to load is loaded seldom, so an open page cannot keep the server busy.
  timer = setTimeout(poll, Math.max(POLL_MS, 4 * (performance.now() - started)));
}

function clearView() {
  drawnKey = "";
  scope.clear();
  redraw(main, []);
}

/** A redraw would take away what is being clicked, dragged or copied. */
function poll() {
  const isCopying =
    getSelection()?.type === "Range" && main.contains(getSelection()?.anchorNode ?? null);
  if (document.hidden || isCopying || isPressed) timer = setTimeout(poll, POLL_MS);
  else refresh(true);
}

function onNavigation() {
  const state = currentState();
  const view = `${state.view} ${state.function}`;
  if (view !== drawnView) {
    hideTooltip();
    scrollTo(0, 0);
    if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
  }
  drawnView = view;
  header.show(state, problem.hidden);
  refresh(false);
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const search = main.querySelector("input");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.focus();
}

chooser.append(filters.element, timeline.element, scope.element);
document.querySelector(".unstarted")?.remove();
document.body.append(header.element, html("div", { class: "page" }, problem, chooser, main));
addEventListener("click", followLink);
addEventListener("keydown", focusSearch);
for (const name of /** @type {const} */ ([
  "pointerdown",
  "pointermove",
  "pointerup",
  "pointercancel",
])) {
  addEventListener(name, ({ buttons, target }) => {
    // A list's own window keeps the release to itself.
    isPressed = buttons === 1 && !(target instanceof HTMLSelectElement);
  });
}
addEventListener("error", (event) => event.error && showError(event.error));
onStateChange(onNavigation);
onNavigation();
