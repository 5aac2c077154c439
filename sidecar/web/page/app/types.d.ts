// The server's JSON, which analysis/json.c and sidecar/web/*.c write, and the page's own contracts.

import type { State } from "./state.js";

/** Unix nanoseconds, in digits. */
type Time = string;

export interface Sender {
  id: number;
  service: string;
  env: string;
  version: string;
  host: string;
  runtime_id: string;
  pid: string;
  start_ns: Time;
  end_ns: Time;
}

export interface SampleType {
  type: string;
  unit: string;
  snapshot: boolean;
}

export interface Track extends SampleType {
  values: (number | null)[];
}

export interface Process {
  name: string;
  runtime_id: string | null;
  process_id: string | null;
}

export interface Answer<T> {
  view: T;
  read: number;
  left_out: number;
  profiled_ns: number;
  start_ns: Time;
  end_ns: Time;
  input: {
    profiles: number;
    folded_samples: number;
    types: SampleType[];
    processes: Process[];
    labels: { key: string; value: string }[];
  };
}

/** Leaf first. */
export type Stack = { function: string; file: string | null; line: number | null }[];

export interface Percentiles {
  count: number;
  p50_ns: number;
  p90_ns: number;
  p99_ns: number;
  p999_ns: number;
  max_ns: number;
}

export interface Latency extends Percentiles {
  buckets: { latency_ns: number; count: number }[];
}

export interface FunctionRow {
  function: string;
  self: number;
  total: number;
  calls: number | null;
  timed_calls: number | null;
  mode: "timed" | "counted" | "mixed" | "estimated" | null;
  latency: Percentiles | null;
}

export interface FunctionTable extends SampleType {
  total: number;
  functions: FunctionRow[];
}

export interface FunctionDetail {
  table: FunctionTable;
  latency: Latency;
  history: (Percentiles & { process: string; end_ns: Time })[];
  callers: { function: string; value: number }[];
  slow: SlowFunction[];
}

export interface Tree extends SampleType {
  names: string[];
  name: number[];
  parent: number[];
  self: number[];
  total: number[];
}

export interface SlowCall {
  duration_ns: number;
  end_ns: Time;
  process: Process;
  thread_name: string | null;
  thread_id: number;
  span_id: string | null;
  labels: string | null;
  victim: { function: string; duration_ns: number; latency: Percentiles | null } | null;
  stack: Stack;
}

export interface SlowFunction {
  function: string;
  stall: boolean;
  blamed: number;
  latency: Percentiles | null;
  calls: SlowCall[];
}

export interface Leak {
  function: string;
  trend: string;
  bytes_per_minute: number | null;
  error_per_minute: number | null;
  bytes: number;
  objects: number;
  age_seconds: number | null;
  freed_at_exit: boolean;
  series: number[];
  stack: Stack;
}

export interface Heap {
  process: Process;
  advice: string | null;
  snapshots: { time_ns: Time; live_bytes: number; rss_bytes: number | null }[];
  stack_count: number;
  stacks: Leak[];
}

export interface Heaps {
  advice: string | null;
  heaps: Heap[];
}

export interface Health {
  overhead_percent: number | null;
  max_overhead_percent: number | null;
  max_agent_memory_bytes: number | null;
  functions_timed: number | null;
  functions_counted: number | null;
  missing_windows: number;
  losses: { kind: string; count: number }[];
  windows: { process: string; end_ns: Time; overhead_percent: number | null }[];
}

export interface Finding {
  kind: string;
  problem: boolean;
  headline: string;
  detail: string;
  function: string | null;
  process: Process | null;
  stack: Stack | null;
}

export interface Overview {
  findings: Finding[];
  busiest: FunctionTable;
  slow: SlowFunction[];
  leaks: Heaps;
  health: Health;
}

export type Query = Record<string, string>;

/** In Unix milliseconds. */
export interface Range {
  from: number;
  to: number;
}

/** What a view is drawn from. */
export interface Scene<T> {
  state: State;
  answer: Answer<T>;
  baseline: Answer<T> | null;
  /** The sample types of the chosen processes. */
  types: SampleType[];
  /** The chosen service's processes, the last heard from first. */
  senders: Sender[];
}

export interface View<T> {
  title: string;
  /** Its name under /api/views/. */
  route: string;
  /** The parameters that it sends, besides those that choose profiles. */
  parameters: (keyof State)[];
  compares?: boolean;
  /** What it returns replaces the last drawing. Elements that are returned again stay in place. */
  draw(scene: Scene<T>): (Node | false | null)[];
}
