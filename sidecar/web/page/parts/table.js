// Tables whose columns can sort and whose rows can unfold.

import { html } from "../app/dom.js";

/** @typedef {import("../app/dom.js").Child} Child */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {string} [kind] Classes: "text" is not a number, "wide" takes the spare width, "minor"
 *   is dropped in a narrow window.
 * @property {string} [hint]
 * @property {{direction?: "ascending" | "descending", choose: () => void}} [sort]
 */

/**
 * @template Row
 * @typedef {object} Folding
 * @property {(row: Row) => string} key Names the row from one drawing to the next.
 * @property {(row: Row) => Child | Child[]} content
 * @property {(row: Row) => boolean} [startsOpen]
 */

/**
 * The rows that the reader has opened or closed.
 * @type {Map<string, boolean>}
 */
const opened = new Map();

/** @param {Column<any>} column */
function heading({ title, kind, hint, sort }) {
  const content = sort
    ? html("button", { onclick: sort.choose, "data-key": `sort ${title}` }, title)
    : title;
  return html(
    "th",
    { scope: "col", class: kind, title: hint, "aria-sort": sort?.direction },
    content,
  );
}

/**
 * @template Row
 * @param {Row} row
 * @param {HTMLTableCellElement[]} cells
 * @param {Folding<Row>} folding
 */
function foldingRows(row, cells, folding) {
  const key = folding.key(row);
  const content = html("td", { colspan: cells.length + 1 });
  const detail = html("tr", { class: "detail" }, content);
  const button = html("button", { class: "fold", "aria-label": "Details", "data-key": key });
  /** @param {boolean} isOpen */
  const show = (isOpen) => {
    button.ariaExpanded = String(isOpen);
    detail.hidden = !isOpen;
    if (isOpen && !content.firstChild) content.append(html("div", {}, folding.content(row)));
  };
  /** @param {MouseEvent} event */
  const onclick = ({ target }) => {
    if (target instanceof Element && target.closest("a")) return;
    opened.set(key, Boolean(detail.hidden));
    show(Boolean(detail.hidden));
  };
  show(opened.get(key) ?? folding.startsOpen?.(row) ?? false);
  return [
    html("tr", { class: "folds", onclick }, html("td", { class: "handle" }, button), cells),
    detail,
  ];
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 * @param {Folding<Row>} [folding]
 */
export function table(rows, wanted, folding) {
  const columns = wanted.filter((column) => column !== false);
  const body = rows.flatMap((row) => {
    const cells = columns.map(({ kind, cell }) => html("td", { class: kind }, cell(row)));
    return folding ? foldingRows(row, cells, folding) : [html("tr", {}, cells)];
  });
  const head = html("tr", {}, folding && html("td", { class: "handle" }), columns.map(heading));
  return html(
    "div",
    { class: "table" },
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)),
  );
}
