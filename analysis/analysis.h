/* The one analysis behind the report commands and the web page.
 *
 * Feed it profiles one at a time, in any order, then ask the views in analysis/views/ for results.
 * It keeps no profile, only sums by stack and a bounded number of live-heap snapshots. Everything
 * that it or a view returns belongs to it, and lasts until xa_analysis_free(). Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/profile/profile.h"

struct xa_label_filter {
  const char *key, *value;
};

/* Zeros take everything. The strings must outlive the analysis. */
struct xa_analysis_options {
  const char *service, *version;
  const char *process;    /* A process id or a runtime id. */
  int64_t from_ns, to_ns; /* Unix time. Takes the windows that overlap the range. */

  /* A sample must match every key, and any one of the values given for that key. */
  const struct xa_label_filter *labels;
  size_t label_count;

  const char *focus;   /* The function whose percentiles are kept window by window. */
  size_t stack_memory; /* Beyond this many bytes, new stacks lose their callers. 0 is 256 MiB. */
};

/* What is known of a profile from outside it, such as an upload's tags. Any may be NULL. */
struct xa_profile_origin {
  const char *service, *version, *runtime_id, *process_id;
};

/* Functions are told apart by name, as in pprof. Code without one is named "file+0xoffset". */
struct xa_stack_frame {
  const char *function; /* Interned: equal names are equal pointers. */
  const char *file;     /* "" if unknown. */
  int64_t line;
  uint32_t function_index; /* Dense, from 0. */
};

struct xa_stack {
  const struct xa_stack_frame *const *frames; /* Leaf first, inlined frames included. */
  size_t depth;                               /* At least 1. */
};

struct xa_process {
  const char *service, *version, *runtime_id, *process_id; /* "" if unknown. */
  const char *name;                                        /* For people: "shop, pid 4242". */
  int64_t start_ns, end_ns;
  size_t window_count;
};

struct xa_sample_type {
  const char *name, *unit;

  /* Each profile holds the whole state, as with the live heap, so only a process's last counts. */
  bool is_snapshot;
};

struct xa_label_value {
  const char *key, *value;
};

/* What has been read so far. */
struct xa_analysis_summary {
  size_t profile_count;   /* Taken in. */
  size_t filtered_count;  /* Left out by the options. */
  size_t duplicate_count; /* Left out because the same window had been taken. */
  uint64_t folded_count;  /* Samples that lost their callers to `stack_memory`. */
  int64_t start_ns, end_ns;
  const struct xa_process *const *processes;
  const struct xa_sample_type *const *types;
  const struct xa_label_value *const *labels; /* Text labels to filter by; the first thousand. */
  size_t process_count, type_count, label_count;
};

enum xa_analysis_outcome {
  XA_PROFILE_TAKEN,
  XA_PROFILE_FILTERED,
  XA_PROFILE_DUPLICATE,
  XA_PROFILE_NO_MEMORY,
};

struct xa_analysis;

/* `options` may be NULL. */
struct xa_analysis *xa_analysis_new(const struct xa_analysis_options *options);
void xa_analysis_free(struct xa_analysis *analysis);

/* `origin` may be NULL; the profile's own comments come first. */
enum xa_analysis_outcome xa_analysis_add(struct xa_analysis *analysis,
                                         const struct xa_profile *profile,
                                         const struct xa_profile_origin *origin);

/* True once memory has run out, in xa_analysis_add() or in a view. Results are then incomplete,
 * and must not be shown: check after the last view. */
bool xa_analysis_failed(const struct xa_analysis *analysis);

struct xa_analysis_summary xa_analysis_summary(const struct xa_analysis *analysis);

/* NULL if no profile had the type. A NULL name gives the profiles' default type. */
const struct xa_sample_type *xa_analysis_type(const struct xa_analysis *analysis, const char *name);

/* A frame such as "[truncated]", which stands for frames that are not known. */
bool xa_is_marker(const char *function);
