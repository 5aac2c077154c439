// Controls that outlive a redraw, so that an open list or a half-typed search is left alone.

import { html } from "../app/dom.js";
import { typeName } from "../app/format.js";
import { change } from "../app/state.js";

/** @typedef {[value: string, text: string]} Choice */

/**
 * @param {string} name
 * @param {string} caption
 * @param {(value: string) => void} onChoose
 */
export function picker(name, caption, onChoose) {
  const select = html("select", { name, onchange: () => onChoose(select.value) });
  const element = html("label", { class: "picker" }, html("span", {}, caption), select);
  let listed = "";
  return {
    element,
    select,

    /**
     * @param {Choice[]} choices
     * @param {string} chosen Listed even if it is not a choice, as the URL may say anything.
     */
    show(choices, chosen) {
      const all = choices.some(([value]) => value === chosen)
        ? choices
        : [...choices, [chosen, chosen]];
      const list = JSON.stringify(all);
      if (list !== listed) {
        select.replaceChildren(...all.map(([value, text]) => html("option", { value }, text)));
      }
      listed = list;
      if (select.value !== chosen) select.value = chosen;
    },
  };
}

export function typePicker() {
  const { element, show } = picker("type", "Show", (type) => change({ type, zoom: "" }));
  return {
    element,

    /**
     * @param {import("../app/types.js").SampleType[]} types
     * @param {string} chosen
     */
    show(types, chosen) {
      show(
        types.map(({ type }) => [type, typeName(type)]),
        chosen,
      );
    },
  };
}

/** @param {string} placeholder */
export function searchBox(placeholder) {
  const element = html("input", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    "aria-keyshortcuts": "/",
    spellcheck: "false",
    autocomplete: "off",
    oninput: () => change({ search: element.value }, { replace: true }),
  });
  return {
    element,

    /** @param {string} search */
    show(search) {
      if (element.value !== search && document.activeElement !== element) element.value = search;
    },
  };
}

/**
 * Plain text, since C++ names are full of what a pattern would take for operators. A search with a
 * capital letter minds the case.
 * @param {string} search
 * @returns {(name: string) => boolean}
 */
export function matcher(search) {
  const mindsCase = search !== search.toLowerCase();
  return (name) => (mindsCase ? name : name.toLowerCase()).includes(search);
}
