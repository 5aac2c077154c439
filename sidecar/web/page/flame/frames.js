// The frames of a flame graph, made from the server's tree, or from two for a comparison.
//
// A frame's children are worked out when they are first wide enough to draw. So inverting or
// comparing 50,000 stacks costs what is on the screen, not what is in the profile.

/** @typedef {import("../app/types.js").Tree} Tree */

/**
 * A node of one of the trees, and how much of its value flows into a frame.
 * @typedef {{source: Source, node: number, value: number}} Share
 */

/** One tree, with the links from each node to its children. */
class Source {
  /**
   * @param {Tree} tree
   * @param {number} factor What its values are multiplied by.
   * @param {boolean} isBaseline
   */
  constructor(tree, factor, isBaseline) {
    this.tree = tree;
    this.factor = factor;
    this.isBaseline = isBaseline;
    // The root is no one's child, so 0 ends a list.
    this.firstChild = new Int32Array(tree.parent.length);
    this.nextSibling = new Int32Array(tree.parent.length);
    for (let node = 1; node < tree.parent.length; node++) {
      this.nextSibling[node] = this.firstChild[tree.parent[node]];
      this.firstChild[tree.parent[node]] = node;
    }
  }
}

/** @typedef {(share: Share, add: (source: Source, node: number, value: number) => void) => void} Step */

/** @type {Step} */
function toCallees({ source, node }, add) {
  for (let child = source.firstChild[node]; child; child = source.nextSibling[child]) {
    add(source, child, source.tree.total[child] * source.factor);
  }
}

/** @type {Step} From the root to every function with a value of its own, and from there outwards. */
function toCallers({ source, node, value }, add) {
  const { parent, self } = source.tree;
  if (node === 0) {
    for (let leaf = 1; leaf < self.length; leaf++) add(source, leaf, self[leaf] * source.factor);
  } else if (parent[node] !== 0) {
    add(source, parent[node], value);
  }
}

export class Frame {
  /** @type {Frame[] | null} */
  #children = null;
  /** @type {Share[]} */
  #shares = [];
  #step;
  value = 0;
  baseline = 0;
  /** Where it begins, counted in width from the root's left edge. */
  start = 0;

  /**
   * @param {string} name
   * @param {Frame | null} parent
   * @param {Step} step
   */
  constructor(name, parent, step) {
    this.name = name;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.#step = step;
  }

  /** Both sides count, so that what has gone shows as well as what is new. */
  get width() {
    return this.value + this.baseline;
  }

  /** @param {Share} share */
  add(share) {
    this.#shares.push(share);
    if (share.source.isBaseline) this.baseline += share.value;
    else this.value += share.value;
  }

  /** @returns {Frame[]} Widest first. */
  get children() {
    if (this.#children) return this.#children;
    /** @type {Map<string, Frame>} */
    const byName = new Map();
    /** @type {Parameters<Step>[1]} */
    const add = (source, node, value) => {
      if (value <= 0) return;
      const name = source.tree.names[source.tree.name[node]];
      let child = byName.get(name);
      if (!child) byName.set(name, (child = new Frame(name, this, this.#step)));
      child.add({ source, node, value });
    };
    for (const share of this.#shares) this.#step(share, add);
    this.#shares = [];
    this.#children = [...byName.values()].sort(
      (a, b) => b.width - a.width || (a.name < b.name ? -1 : 1),
    );
    let start = this.start;
    for (const child of this.#children) {
      child.start = start;
      start += child.width;
    }
    return this.#children;
  }

  /** The part of its value that is in none of its children. */
  get self() {
    return this.children.reduce((left, child) => left - child.value, this.value);
  }
}

/**
 * @param {Tree} tree
 * @param {{tree: Tree, factor: number} | null} baseline
 * @param {boolean} isInverted
 */
export function rootFrame(tree, baseline, isInverted) {
  const root = new Frame("all", null, isInverted ? toCallers : toCallees);
  const sources = [new Source(tree, 1, false)];
  if (baseline) sources.push(new Source(baseline.tree, baseline.factor, true));
  for (const source of sources)
    root.add({ source, node: 0, value: source.tree.total[0] * source.factor });
  return root;
}

/**
 * FNV-1a.
 * @param {string} name
 */
export function hashOf(name) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/**
 * Names a frame in a URL, by hashes since a C++ stack's names would not fit.
 * @param {Frame} frame
 */
export function pathOf(frame) {
  const hashes = [];
  for (let each = frame; each.parent; each = each.parent)
    hashes.push(hashOf(each.name).toString(36));
  return hashes.reverse().join(".");
}

/**
 * Follows a path as far as it goes.
 * @param {Frame} root
 * @param {string} path
 */
export function frameAt(root, path) {
  let frame = root;
  for (const hash of path ? path.split(".") : []) {
    const child = frame.children.find(({ name }) => hashOf(name) === parseInt(hash, 36));
    if (!child) break;
    frame = child;
  }
  return frame;
}

/**
 * How many functions match, and the value of the stacks that have any of them.
 * @param {Tree} tree
 * @param {(name: string) => boolean} matches
 */
export function measureMatches({ names, name, parent, self }, matches) {
  const isMatch = names.map((text, index) => index !== name[0] && matches(text));
  const isUnderMatch = new Uint8Array(parent.length);
  let value = 0;
  for (let node = 1; node < parent.length; node++) {
    if (!isMatch[name[node]] && !isUnderMatch[parent[node]]) continue;
    isUnderMatch[node] = 1;
    value += self[node];
  }
  return { functions: isMatch.filter(Boolean).length, value };
}
