#include "cli/serve/serve.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/input/paths.h"
#include "cli/serve/plan.h"
#include "cli/terminal/terminal.h"
#include "sidecar/sidecar.h"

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

static int serve(struct xa_sidecar *sidecar, struct xa_serve_plan *plan, const sigset_t *stops) {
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

static int run(const struct xa_invocation *invocation) {
  sigset_t stops = take_signals();
  struct xa_serve_plan plan = {.invocation = invocation};
  struct xa_sidecar *sidecar =
      xa_serve_plan_make(&plan) ? xa_sidecar_open(&plan.options, &plan.fault) : NULL;
  int status = sidecar ? serve(sidecar, &plan, &stops) : report(&plan.fault);
  if (sidecar) xa_sidecar_close(sidecar, status == XA_EXIT_OK ? plan.grace_ns : 0);
  xa_serve_plan_free(&plan);
  return status;
}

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
    .flags = xa_serve_flags,
    .run = run,
};
