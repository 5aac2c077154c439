import { html } from "../app/dom.js";
import { bytes, count, duration, signed, UNKNOWN } from "../app/format.js";
import { senderId } from "../app/selection.js";
import { opening } from "../app/state.js";
import { heapChart, isGrowing, layerColors, OTHER_COLOR, sparkline } from "../charts/heap.js";
import {
  card,
  figures,
  functionLink,
  moreLink,
  note,
  stackKey,
  stackList,
  tag,
} from "../parts/pieces.js";
import { table } from "../parts/table.js";
import { emptyCard } from "./empty.js";

/** @typedef {import("../app/types.js").Heap} Heap */
/** @typedef {import("../app/types.js").Leak} Leak */
/** @typedef {import("../app/types.js").Sender} Sender */

/** The trends that have a rate worth showing, as in `xray-agent leaks`. */
const RISING = ["growing", "uneven", "uncertain"];

/** @param {Leak} leak */
function rate({ trend, bytes_per_minute }) {
  return RISING.includes(trend) && bytes_per_minute !== null
    ? signed(bytes_per_minute, bytes)
    : UNKNOWN;
}

/** @param {Leak} leak */
const age = ({ age_seconds }) =>
  age_seconds === 0 ? "new" : duration(age_seconds && age_seconds * 1e9);

/** @param {Heap} heap */
const lastOf = (heap) => heap.snapshots[heap.snapshots.length - 1];

/**
 * The changes that show this process's last snapshot.
 * @param {Heap} heap
 * @param {Sender[]} senders
 */
function toSnapshot(heap, senders) {
  return { type: "heap-live-size", process: senderId(heap.process, senders), label: "" };
}

/**
 * @param {Heap} heap
 * @param {Sender[]} senders
 */
function chartCard(heap, senders) {
  const [first, last] = [heap.snapshots[0], lastOf(heap)];
  /** @type {(now: number | null, before: number | null) => string} */
  const since = (now, before) =>
    first === last || now === null || before === null ? "" : signed(now - before, bytes);
  const fastest = heap.stacks.find(isGrowing);
  return card(
    `Live heap of ${heap.process.name}`,
    moreLink("Flame graph of the last snapshot", opening("flame", toSnapshot(heap, senders))),
    figures([
      ["Live heap", bytes(last.live_bytes), since(last.live_bytes, first.live_bytes)],
      last.rss_bytes !== null && [
        "RSS",
        bytes(last.rss_bytes),
        since(last.rss_bytes, first.rss_bytes),
      ],
      fastest && ["Fastest steady growth", rate(fastest), "a minute"],
    ]),
    heapChart(heap, 280),
  );
}

/**
 * @param {Heap} heap
 * @param {Sender[]} senders
 */
function stacksCard(heap, senders) {
  const colors = layerColors(heap);
  const changes = toSnapshot(heap, senders);
  /** @param {Leak} leak */
  const key = (leak) => `leak ${stackKey(leak.stack)}`;
  /** @param {Leak} leak */
  const site = (leak) =>
    html(
      "div",
      { class: "named" },
      html("i", { class: "swatch", "--color": colors.get(leak) ?? OTHER_COLOR }),
      functionLink(leak.function, key(leak), changes),
      leak.freed_at_exit && tag("freed at exit"),
    );
  const list = table(
    heap.stacks,
    [
      { title: "Allocated in", kind: "text wide", cell: site },
      {
        title: "Trend",
        kind: "text minor",
        cell: (leak) => tag(leak.trend, isGrowing(leak) ? "problem" : "plain"),
      },
      {
        title: "History",
        kind: "text minor",
        cell: (leak) => sparkline(leak.series, colors.get(leak) ?? "var(--faint)"),
      },
      { title: "Per minute", cell: rate },
      {
        title: "±",
        kind: "minor",
        hint: "The rate's 95% error",
        cell: (leak) => (RISING.includes(leak.trend) ? bytes(leak.error_per_minute) : UNKNOWN),
      },
      { title: "Live", cell: (leak) => bytes(leak.bytes) },
      { title: "Blocks", kind: "minor", cell: (leak) => count(leak.objects) },
      { title: "Oldest", kind: "minor", hint: "Rounded down to a power of two", cell: age },
    ],
    {
      key,
      content: (leak) => stackList(leak.stack, key(leak), changes),
      startsOpen: (leak) => leak === heap.stacks[0] && isGrowing(leak),
    },
  );
  const shown =
    heap.stacks.length < heap.stack_count
      ? `The first ${heap.stacks.length} of ${count(heap.stack_count)}. `
      : "";
  return card("Stacks, by steady growth", note(`${shown}Estimated from sampled allocations`), list);
}

/**
 * @param {Heap[]} heaps
 * @param {Sender[]} senders
 */
function othersCard(heaps, senders) {
  /** @param {Heap} heap */
  const growth = ({ stacks: [worst] }) => (worst && isGrowing(worst) ? rate(worst) : UNKNOWN);
  const list = table(heaps, [
    {
      title: "Process",
      kind: "text wide",
      cell: ({ process }) => moreLink(process.name, { process: senderId(process, senders) }),
    },
    { title: "Worst leak, per minute", cell: growth },
    { title: "Live heap", cell: (heap) => bytes(lastOf(heap).live_bytes) },
    { title: "RSS", kind: "minor", cell: (heap) => bytes(lastOf(heap).rss_bytes) },
  ]);
  return card("Other processes", note("Each is judged alone. The worst is shown above"), list);
}

/** @type {import("../app/types.js").View<import("../app/types.js").Heaps>} */
export const heapView = {
  title: "Live heap",
  route: "leaks",
  parameters: [],

  draw({ answer: { view }, senders }) {
    const [heap, ...others] = view.heaps;
    if (!heap) return [emptyCard("No live heap", note(view.advice))];
    return [
      heap.advice !== null && html("p", { class: "notice" }, heap.advice),
      chartCard(heap, senders),
      stacksCard(heap, senders),
      others.length > 0 && othersCard(others, senders),
    ];
  },
};
