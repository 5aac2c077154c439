/* The agent's settings, read once from the environment and the INI file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"

/* `overhead_budget` when every function is to be timed. */
#define XA_BUDGET_OFF (-1.0)

enum xa_backend_id { XA_BACKEND_XRAY, XA_BACKEND_DATADOG, XA_BACKEND_PYROSCOPE };

/* One setting as it took effect, for people to read. */
struct xa_setting {
  const char *name, *help;
  char *value;  /* With secrets hidden; "" if unset. */
  char *origin; /* The variable that set it, or `file:line`; NULL for the default. */
};

/* Unset text is NULL. Lists end with NULL, and are never NULL themselves. Paths are absolute. */
struct xa_settings {
  bool enabled;
  char *config_path;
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
  char *service; /* Never NULL. */
  char *env, *version;
  char **tags; /* Each is `key:value` or a bare key. */
  char *git_commit_sha, *git_repository_url, *external_env;

  enum xa_backend_id backend;
  char *url, *agent_url, *agent_host;
  uint64_t agent_port; /* 0 if unset. */
  bool agentless;
  char *api_key, *site;
  char *tenant, *basic_auth, *bearer_token, *ca_file;

  struct xa_setting *effective; /* Every setting, in the manual's order. */
  size_t effective_count;
};

/* Sets the log level, then warns of each bad value and takes its default. A setuid program gets
 * the defaults. False only if memory ran out; there is then nothing to free. */
bool xa_settings_load(struct xa_settings *settings, char *const *environment);
void xa_settings_free(struct xa_settings *settings);
