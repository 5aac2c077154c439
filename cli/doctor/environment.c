/* Diagnoses of the settings, and of the places that they send profiles to. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/views/units.h"
#include "base/clock.h"
#include "cli/doctor/checkup.h"
#include "exporter/upload/resolve.h"

#define LIST_SETTINGS "`xray-agent doctor --settings` lists every setting."

/* The agent's own warnings become diagnoses, and its log has no room for a context. */
static struct xa_checkup *listener;

static void diagnose_warning(const char *line, size_t size) {
  const char *text = strstr(line, "warning: ");
  text = text ? text + strlen("warning: ") : line;
  xa_diagnose(listener, "settings", XA_VERDICT_PROBLEM, "Correct it or unset it. " LIST_SETTINGS,
              "%.*s", (int)(line + size - 1 - text), text);
}

static void check_features(struct xa_checkup *checkup, const struct xa_settings *settings) {
  if (!settings->enabled) {
    xa_diagnose(checkup, "settings", XA_VERDICT_PROBLEM, "Unset PROFILING_ENABLED.",
                "The agent is turned off.");
    return;
  }
  if (!settings->latency_enabled && !settings->allocation_enabled && !settings->cpu_enabled) {
    xa_diagnose(checkup, "settings", XA_VERDICT_PROBLEM,
                "Unset PROFILING_LATENCY_ENABLED or PROFILING_ALLOCATION_ENABLED.",
                "Every kind of profiling is turned off.");
    return;
  }
  xa_diagnose(checkup, "settings", XA_VERDICT_OK, NULL,
              "Calls %s, allocations %s, live heap %s, CPU %s; a profile every %s.",
              settings->latency_enabled ? "on" : "off", settings->allocation_enabled ? "on" : "off",
              settings->heap_live_enabled ? "on" : "off", settings->cpu_enabled ? "on" : "off",
              xa_format_duration((double)settings->upload_period_ns).text);
  if (settings->latency_enabled && settings->slow_call_threshold_ns >= 100 * XA_MILLISECOND) {
    xa_diagnose(checkup, "settings", XA_VERDICT_WARNING, "Lower PROFILING_SLOW_CALL_THRESHOLD.",
                "Stalls under %s will not be among the slow calls.",
                xa_format_duration((double)settings->slow_call_threshold_ns).text);
  }
  for (char **glob = settings->functions_ignored; *glob; glob++) {
    if (strcmp(*glob, "*") != 0) continue;
    xa_diagnose(checkup, "settings", XA_VERDICT_PROBLEM, "Narrow PROFILING_FUNCTIONS_IGNORED.",
                "Every function is ignored.");
  }
}

static void ignore_line(const char *line, size_t size) {
  (void)line;
  (void)size;
}

/* Loads them twice, as the user's own log level might hide the warnings. */
bool xa_check_settings(struct xa_checkup *checkup, struct xa_settings *settings) {
  xa_log_set_sink(ignore_line);
  if (!xa_settings_load(settings, environ)) return false;

  listener = checkup;
  xa_log_set_sink(diagnose_warning);
  if (settings->log_level != XA_LOG_WARN) setenv("PROFILING_LOG_LEVEL", "warn", 1);
  struct xa_settings again;
  if (xa_settings_load(&again, environ)) xa_settings_free(&again);
  check_features(checkup, settings);
  return true;
}

static void check_folder(struct xa_checkup *checkup, const char *folder) {
  /* The agent makes what is missing, so the nearest folder that exists decides. */
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", folder);
  char *nearest = path;
  struct stat status = {0};
  while (stat(nearest, &status) != 0 && strlen(nearest) > 1) nearest = dirname(nearest);
  errno = ENOTDIR;
  if (S_ISDIR(status.st_mode) && access(nearest, W_OK | X_OK) == 0) {
    xa_diagnose(checkup, "output", XA_VERDICT_OK, NULL, "Profiles go to %s.", folder);
  } else {
    xa_diagnose(checkup, "output", XA_VERDICT_PROBLEM,
                "Set PROFILING_OUTPUT_DIR to a folder that the program may write to.",
                "Cannot write to %s: %s.", folder, strerror(errno));
  }
}

static const char *cure_for(const struct xa_reply *reply) {
  if (reply->status == 401 || reply->status == 403) {
    return "Check DD_API_KEY and DD_SITE, PROFILING_BEARER_TOKEN or PROFILING_BASIC_AUTH.";
  }
  if (reply->status >= 300 && reply->status < 500 && reply->outcome == XA_OUTCOME_REFUSED) {
    return "It takes no profiles there. Check the address, and that PROFILING_BACKEND fits it.";
  }
  if (reply->status) return "Look at the collector's own log. The agent will keep retrying.";
  if (reply->unreachable) {
    return "Start one with `xray-agent serve`, name yours in PROFILING_URL, or set "
           "PROFILING_OUTPUT_DIR to write files.";
  }
  return "Check the address and the network. For a private certificate, set PROFILING_CA_FILE.";
}

/* The request is empty, so that nothing is stored: a collector that objects to that alone is well.
 */
static void check_collector(struct xa_checkup *checkup, const struct xa_destination *destination) {
  struct xa_http http = {0};
  bool is_multipart = destination->backend->agentless_path != NULL;
  struct xa_request request = {
      .content_type = is_multipart ? "multipart/form-data; boundary=none" : "application/proto",
      .body = ""};
  struct xa_reply reply = xa_destination_post(destination, &http, &request, NULL, NULL);
  xa_http_close(&http);
  const char *which = destination->is_default ? ", the default address," : "";
  if (reply.outcome == XA_OUTCOME_SENT || reply.status == 400 || reply.status == 415 ||
      reply.status == 422) {
    xa_diagnose(checkup, "collector", XA_VERDICT_OK, NULL, "%s%s answers.",
                destination->address.name, which);
  } else {
    xa_diagnose(checkup, "collector", XA_VERDICT_PROBLEM, cure_for(&reply), "%s%s %s: %s",
                destination->address.name, which, reply.status ? "refuses" : "does not answer",
                reply.message);
  }
}

void xa_check_destinations(struct xa_checkup *checkup, const struct xa_settings *settings) {
  if (settings->output_dir) check_folder(checkup, settings->output_dir);
  struct xa_destination destination;
  if (!xa_resolve_destination(settings, &destination)) return;
  check_collector(checkup, &destination);
  xa_destination_free(&destination);
}
