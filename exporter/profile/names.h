/* The names in our profiles, for those who write them and those who read them. They are part of
 * the contract with users: docs/profile-format.md gives their meanings. */
#pragma once

#define XA_TYPE_CALLS "calls"
#define XA_TYPE_WALL_TIME "wall-time"
#define XA_TYPE_LATENCY_SAMPLES "latency-samples"
#define XA_TYPE_SLOW_CALLS "slow-calls"
#define XA_TYPE_CPU_SAMPLES "cpu-samples"
#define XA_TYPE_CPU_TIME "cpu-time"
#define XA_TYPE_ALLOC_SAMPLES "alloc-samples"
#define XA_TYPE_ALLOC_SIZE "alloc-size"
#define XA_TYPE_HEAP_LIVE_SAMPLES "heap-live-samples"
#define XA_TYPE_HEAP_LIVE_SIZE "heap-live-size"

#define XA_LABEL_THREAD_NAME "thread name"
#define XA_LABEL_THREAD_ID "thread id"
#define XA_LABEL_MODE "mode"
#define XA_LABEL_LATENCY "latency"
#define XA_LABEL_END_TIMESTAMP "end_timestamp_ns"
#define XA_LABEL_AGE "age"
#define XA_LABEL_SPAN_ID "span id"
#define XA_LABEL_ROOT_SPAN_ID "local root span id"

/* Values of XA_LABEL_MODE, which timed calls do not carry. */
#define XA_MODE_COUNTED "counted"
#define XA_MODE_ESTIMATED "estimated"

/* Keys of comments. */
#define XA_KEY_SERVICE "service"
#define XA_KEY_ENV "env"
#define XA_KEY_VERSION "version"
#define XA_KEY_TAGS "tags"
#define XA_KEY_RUNTIME_ID "runtime_id"
#define XA_KEY_PROCESS_ID "process_id"
#define XA_KEY_PROFILE_SEQ "profile_seq"
#define XA_KEY_AGENT_VERSION "agent_version"
#define XA_KEY_RSS "rss_bytes"
#define XA_KEY_AGENT_MEMORY "agent_memory_bytes"
#define XA_KEY_AGENT_CPU "agent_cpu_ns"
#define XA_KEY_EXITING "exiting"
#define XA_KEY_PAUSED "paused"
#define XA_KEY_OVERHEAD "overhead_percent"
#define XA_KEY_FUNCTIONS_TIMED "functions_timed"
#define XA_KEY_FUNCTIONS_COUNTED "functions_counted"
#define XA_KEY_FUNCTIONS_OFF "functions_off"
#define XA_KEY_SAMPLING_DISTANCE "allocation_sampling_distance"

/* Starts the key of every count of something lost in this window, such as `lost_profiles`. */
#define XA_KEY_LOST_PREFIX "lost_"
