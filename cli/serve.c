#include "cli/serve.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/input/paths.h"
#include "cli/terminal/terminal.h"
#include "settings/parse.h"
#include "sidecar/forward/secret.h"
#include "sidecar/sidecar.h"

#define DEFAULT_LISTEN "127.0.0.1:8126"
#define DEFAULT_MAX_SIZE "2GiB"
#define DEFAULT_MAX_AGE "7d"
#define DEFAULT_MAX_MEMORY "1GiB"
#define DEFAULT_REQUEST_TIMEOUT "10s"
#define DEFAULT_DRAIN_TIMEOUT "20s"
#define TOKEN_VARIABLE "XRAY_AGENT_TOKEN"

struct plan {
  const struct xa_invocation *invocation;
  struct xa_sidecar_options options;
  struct xa_secret token;
  struct xa_buffer folder;
  bool is_temporary;
  int64_t grace_ns;
  struct xa_fault fault;
};

static bool read_list(struct plan *plan, const char *flag, const char **list, size_t most) {
  for (size_t i = 0; i < most; i++) list[i] = xa_flag_value_at(plan->invocation, flag, i);
  return !xa_flag_value_at(plan->invocation, flag, most) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s can be given at most %zu times", flag, most);
}

static bool read_size(struct plan *plan, const char *flag, const char *usual, uint64_t *bytes) {
  const char *text = xa_flag_value(plan->invocation, flag);
  return (xa_parse_size(text ? text : usual, bytes) && *bytes >= 1 << 20) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s takes a size of 1MiB or more, not '%s'", flag,
                 text);
}

static bool read_duration(struct plan *plan, const char *flag, const char *usual, int64_t *ns) {
  const char *text = xa_flag_value(plan->invocation, flag);
  return (xa_parse_duration(text ? text : usual, ns) && *ns > 0 && *ns < INT64_MAX / 2) ||
         xa_fail(&plan->fault, XA_BAD_REQUEST, "--%s takes a duration such as %s, not '%s'", flag,
                 usual, text);
}

static bool check_tags(struct plan *plan) {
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

static bool read_token(struct plan *plan) {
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

static bool choose_folder(struct plan *plan) {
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

static bool make_plan(struct plan *plan) {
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

/* Blocks the signals that stop the server, so that its threads inherit that. */
static sigset_t take_signals(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); /* A file size limit is then one more kind of full disk. */
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaddset(&stops, SIGHUP); /* Not under nohup. */
  sigprocmask(SIG_BLOCK, &stops, NULL);
  return stops;
}

static bool is_told_to_stop(const sigset_t *stops, int64_t wait_ns) {
  struct timespec wait = xa_timespec(wait_ns);
  return sigtimedwait(stops, NULL, &wait) > 0;
}

/* All that was accepted is on disk, so there is nothing to tidy. */
static void stop_at_once(int number) {
  _exit(128 + number);
}

/* Names the files that cannot be read. False if no other could, or on a signal. */
static bool import_files(struct xa_sidecar *sidecar, char *const *paths, const sigset_t *stops) {
  size_t count = 0;
  bool stopped = false;
  for (; *paths && !stopped; paths++) {
    struct xa_found_files found = {0};
    int error = xa_find_profile_files(*paths, &found);
    if (error) xa_complain("%s: %s", *paths, strerror(error));
    for (size_t i = 0; i < found.count && !stopped; i++) {
      struct xa_fault fault;
      if (xa_sidecar_import(sidecar, found.files[i].path, &fault)) {
        count++;
      } else {
        xa_complain("%s: %s", found.files[i].path, fault.text);
      }
      stopped = is_told_to_stop(stops, 0);
    }
    xa_found_files_free(&found);
  }
  if (stopped) return false;
  if (count == 0) xa_complain("found no profile to show");
  if (count > 0) xa_print(stdout, XA_PLAIN, "Read %zu profile%s\n", count, count == 1 ? "" : "s");
  return count > 0;
}

static int report(const struct xa_fault *fault) {
  if (fault->status == XA_BAD_REQUEST) return xa_usage_error(&xa_serve_command, "%s", fault->text);
  xa_complain("%s", fault->text);
  return XA_EXIT_FAILURE;
}

static int serve(struct xa_sidecar *sidecar, struct plan *plan, const sigset_t *stops) {
  char *const *paths = plan->invocation->operands;
  if (*paths && !import_files(sidecar, paths, stops)) return XA_EXIT_FAILURE;
  if (!xa_sidecar_serve(sidecar, &plan->fault)) return report(&plan->fault);
  xa_print(stdout, XA_PLAIN, "Keeping profiles in %s%s\n", plan->folder.data,
           plan->is_temporary ? ", until the server stops" : "");
  for (size_t i = 0; xa_sidecar_url(sidecar, i); i++) {
    xa_print(stdout, XA_BOLD, "Listening on %s\n", xa_sidecar_url(sidecar, i));
  }
  fflush(stdout);
  while (!is_told_to_stop(stops, 500 * XA_MILLISECOND)) xa_sidecar_tick(sidecar);

  if (plan->options.forwards[0]) {
    xa_log(XA_LOG_INFO, "forwarding what is left, for at most %g s; SIGINT stops at once",
           (double)plan->grace_ns / XA_SECOND);
  }
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  signal(SIGINT, stop_at_once);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
  return XA_EXIT_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int run(const struct xa_invocation *invocation) {
  sigset_t stops = take_signals();
  struct plan plan = {.invocation = invocation};
  struct xa_sidecar *sidecar =
      make_plan(&plan) ? xa_sidecar_open(&plan.options, &plan.fault) : NULL;
  int status = sidecar ? serve(sidecar, &plan, &stops) : report(&plan.fault);
  if (sidecar) xa_sidecar_close(sidecar, status == XA_EXIT_OK ? plan.grace_ns : 0);
  if (plan.is_temporary) nftw(plan.folder.data, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
  xa_buffer_free(&plan.folder);
  xa_buffer_free(&plan.token.value);
  return status;
}

static const struct xa_flag flags[] = {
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

const struct xa_command xa_serve_command = {
    .name = "serve",
    .operands = "[PATH...]",
    .completion = XA_COMPLETE_FILE,
    .summary = "Collect profiles, show them and forward them",
    .description =
        "Takes uploads from the agent and from Datadog's clients, keeps them on disk, and serves "
        "them as a web page, as JSON and under /debug/pprof. In a pod it is the sidecar that holds "
        "the keys and rides out outages.\n"
        "Each PATH is a profile file or a folder of them, to be shown as if it had been uploaded.\n"
        "An address that other machines can reach needs a token.",
    .examples = XA_PROGRAM " serve\n" XA_PROGRAM " serve profiles/\n" XA_PROGRAM
                           " serve --forward pyroscope=http://localhost:4040",
    .flags = flags,
    .run = run,
};
