/* The agent's settings, read once from the environment and the INI file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"

/* `overhead_budget` when every function is to be timed. */
#define XA_BUDGET_OFF (-1.0)

/* Unset text is NULL. Lists end with NULL, and are never NULL themselves. */
struct xa_settings {
  bool enabled;
  enum xa_log_level log_level;
  int64_t start_delay_ns;
  uint64_t memory_limit;

  bool latency_enabled;
  double overhead_budget; /* Percent. */
  char **functions_timed, **functions_ignored;
  int64_t slow_call_threshold_ns;

  bool allocation_enabled;
  uint64_t allocation_sampling_distance;
  bool heap_live_enabled; /* Never true without `allocation_enabled`. */
  bool cpu_enabled;

  int64_t upload_period_ns, upload_timeout_ns;
  char *output_dir;
  char *service, *env, *version;
};

/* Warns of each bad value and takes its default. False only if memory ran out. */
bool xa_settings_load(struct xa_settings *settings, char *const *environment);
void xa_settings_free(struct xa_settings *settings);
