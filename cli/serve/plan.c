#include "cli/serve/plan.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "settings/parse.h"

#define DEFAULT_LISTEN "127.0.0.1:8126"
#define DEFAULT_MAX_SIZE "2GiB"
#define DEFAULT_MAX_AGE "7d"
#define DEFAULT_MAX_MEMORY "1GiB"
#define DEFAULT_REQUEST_TIMEOUT "10s"
#define DEFAULT_DRAIN_TIMEOUT "20s"
#define TOKEN_VARIABLE "XRAY_AGENT_TOKEN"

const struct xa_flag xa_serve_flags[] = {
    {.name = "listen",
     .value = "ADDRESS",
     .help = "Listen on HOST:PORT or unix:PATH; port 0 picks one (default " DEFAULT_LISTEN ")",
     .repeatable = true},
    {.name = "data",
     .value = "DIR",
     .help = "Keep profiles here (default ~/.local/state/xray-agent, or with a PATH, a temporary "
             "folder)",
     .completion = XA_COMPLETE_FOLDER},
    {.name = "inbox",
     .value = "DIR",
     .help = "Take in, and then remove, each *.pb.gz that appears in this folder",
     .completion = XA_COMPLETE_FOLDER},
    {.name = "forward",
     .value = "BACKEND=URL",
     .help = "Pass uploads on to xray, datadog or pyroscope. Options follow after commas: tenant=, "
             "ca-file=, and api-key, basic-auth or bearer-token with -file=PATH or -env=NAME",
     .repeatable = true},
    {.name = "tag",
     .value = "KEY:VALUE",
     .help = "Add this tag to forwarded uploads that lack the key",
     .repeatable = true},
    {.name = "token-file",
     .value = "FILE",
     .help = "Ask clients on TCP for the token in this file (default $" TOKEN_VARIABLE ")",
     .completion = XA_COMPLETE_FILE},
    {.name = "trust-loopback", .help = "Do not ask for the token on loopback addresses"},
    {.name = "max-size",
     .value = "SIZE",
     .help = "Drop the oldest uploads beyond this size (default " DEFAULT_MAX_SIZE ")"},
    {.name = "max-age",
     .value = "DURATION",
     .help = "Drop uploads this long after they arrived (default " DEFAULT_MAX_AGE ")"},
    {.name = "max-memory",
     .value = "SIZE",
     .help = "Refuse work that would take the server beyond this (default " DEFAULT_MAX_MEMORY ")"},
    {.name = "request-timeout",
     .value = "DURATION",
     .help = "Give a request this long to arrive (default " DEFAULT_REQUEST_TIMEOUT ")"},
    {.name = "drain-timeout",
     .value = "DURATION",
     .help = "Go on forwarding this long after SIGTERM (default " DEFAULT_DRAIN_TIMEOUT ")"},
    {.name = "verbose", .letter = 'v', .help = "Log each upload and each failure"},
    {0},
};

static bool read_list(struct xa_serve_plan *plan, const char *flag, const char **list,
                      size_t most) {
  for (size_t i = 0; i < most; i++) list[i] = xa_flag_value_at(plan->invocation, flag, i);
  return !xa_flag_value_at(plan->invocation, flag, most) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s can be given at most %zu times", flag, most);
}

static bool read_size(struct xa_serve_plan *plan, const char *flag, const char *usual,
                      uint64_t *bytes) {
  const char *text = xa_flag_value(plan->invocation, flag);
  return (xa_parse_size(text ? text : usual, bytes) && *bytes >= 1 << 20) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s takes a size of 1MiB or more, not '%s'", flag,
                 text);
}

static bool read_duration(struct xa_serve_plan *plan, const char *flag, const char *usual,
                          int64_t *ns) {
  const char *text = xa_flag_value(plan->invocation, flag);
  return (xa_parse_duration(text ? text : usual, ns) && *ns > 0 && *ns < INT64_MAX / 2) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s takes a duration such as %s, not '%s'", flag,
                 usual, text);
}

static bool check_tags(struct xa_serve_plan *plan) {
  for (const char *const *tag = plan->options.tags; *tag; tag++) {
    const char *colon = strchr(*tag, ':');
    const char *end = *tag;
    while (*end > ' ' && *end <= '~' && *end != ',') end++;
    if (!colon || colon == *tag || !colon[1] || *end) {
      return xa_fail(&plan->fault, XA_BAD_REQUEST,
                     "--tag takes KEY:VALUE in ASCII, with no comma or space, not '%s'", *tag);
    }
  }
  return true;
}

static bool read_token(struct xa_serve_plan *plan) {
  plan->token.file = xa_flag_value(plan->invocation, "token-file");
  plan->token.variable = TOKEN_VARIABLE;
  const char *variable = getenv(TOKEN_VARIABLE);
  if (!plan->token.file && !(variable && *variable)) return true;
  bool ok = xa_secret_read(&plan->token, &plan->fault);
  plan->options.server.token = plan->token.value.data;
  return ok;
}

static const char *absolute_path_in(const char *variable) {
  const char *path = getenv(variable);
  return path && path[0] == '/' ? path : NULL;
}

static bool choose_folder(struct xa_serve_plan *plan) {
  const char *given = xa_flag_value(plan->invocation, "data");
  const char *state = absolute_path_in("XDG_STATE_HOME");
  const char *home = absolute_path_in("HOME");
  const char *temporary = absolute_path_in("TMPDIR");
  if (given) {
    xa_buffer_printf(&plan->folder, "%s", given);
  } else if (plan->invocation->operand_count > 0) {
    xa_buffer_printf(&plan->folder, "%s/xray-agent-XXXXXX", temporary ? temporary : "/tmp");
    plan->is_temporary = !plan->folder.failed && mkdtemp(plan->folder.data);
    if (!plan->is_temporary) {
      return xa_fail(&plan->fault, XA_SERVER_ERROR, "cannot make a temporary folder: %s",
                     strerror(errno));
    }
  } else if (state || home) {
    xa_buffer_printf(&plan->folder, "%s%s/xray-agent", state ? state : home,
                     state ? "" : "/.local/state");
  } else {
    return xa_fail(&plan->fault, XA_BAD_REQUEST, "HOME is not set, so give a folder with --data");
  }
  plan->options.data_folder = plan->folder.data;
  return !plan->folder.failed || xa_fail_for_memory(&plan->fault);
}

bool xa_serve_plan_make(struct xa_serve_plan *plan) {
  struct xa_sidecar_options *options = &plan->options;
  uint64_t memory = 0;
  bool ok = read_list(plan, "listen", options->server.addresses, XA_MOST_ADDRESSES) &&
            read_list(plan, "forward", options->forwards, XA_MOST_FORWARDERS) &&
            read_list(plan, "tag", options->tags, XA_MOST_TAGS) && check_tags(plan) &&
            read_size(plan, "max-size", DEFAULT_MAX_SIZE, &options->retention.max_bytes) &&
            read_size(plan, "max-memory", DEFAULT_MAX_MEMORY, &memory) &&
            read_duration(plan, "max-age", DEFAULT_MAX_AGE, &options->retention.max_age_ns) &&
            read_duration(plan, "drain-timeout", DEFAULT_DRAIN_TIMEOUT, &plan->grace_ns) &&
            read_duration(plan, "request-timeout", DEFAULT_REQUEST_TIMEOUT,
                          &options->server.request_timeout_ns) &&
            read_token(plan) && choose_folder(plan);
  if (!ok) return false;
  if (!options->server.addresses[0]) options->server.addresses[0] = DEFAULT_LISTEN;
  options->server.trust_loopback = xa_flag_value(plan->invocation, "trust-loopback") != NULL;
  options->inbox = xa_flag_value(plan->invocation, "inbox");
  xa_memory_set_limit((size_t)memory);
  xa_log_set_level(xa_flag_value(plan->invocation, "verbose") ? XA_LOG_DEBUG : XA_LOG_INFO);
  return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void xa_serve_plan_free(struct xa_serve_plan *plan) {
  if (plan->is_temporary) nftw(plan->folder.data, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
  xa_buffer_free(&plan->folder);
  xa_buffer_free(&plan->token.value);
}
