#include "cli/run/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/input/input.h"
#include "cli/reports/pieces.h"
#include "cli/reports/reports.h"
#include "cli/run/child.h"
#include "cli/run/library.h"
#include "cli/terminal/terminal.h"
#include "settings/parse.h"
#include "settings/settings.h"

enum { SUMMARY_DEPTH = 6 };

/* For the settings that the user has not made. The agent's own defaults suit hours of data; short
 * windows and finer sampling let a run of seconds show growth. */
static const struct {
  const char *name, *value;
} defaults[] = {
    {"PROFILING_HEAP_LIVE_ENABLED", "true"},
    {"PROFILING_CPU_ENABLED", "true"},
    {"PROFILING_UPLOAD_PERIOD", "1s"},
    {"PROFILING_ALLOCATION_SAMPLING_DISTANCE", "64KiB"},
};

struct folder {
  char path[PATH_MAX];
  bool is_temporary;
};

static void ignore_line(const char *line, size_t size) {
  (void)line;
  (void)size;
}

static bool is_set(const struct xa_settings *settings, const char *name) {
  for (size_t i = 0; i < settings->effective_count; i++) {
    if (strcmp(settings->effective[i].name, name) == 0) return settings->effective[i].origin;
  }
  return false;
}

static bool make_folders(char *path) {
  for (char *slash = strchr(path + !!*path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0777);
    *slash = '/';
  }
  return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static bool prepare_folder(struct folder *folder, const char *named) {
  const char *parent = getenv("TMPDIR");
  char path[PATH_MAX];
  folder->is_temporary = !named;
  if (named) {
    snprintf(path, sizeof path, "%s/", named);
  } else {
    snprintf(path, sizeof path, "%s/xray-agent.XXXXXX", parent && *parent ? parent : "/tmp");
  }
  /* Absolute, as the command may change its directory. */
  if ((named ? make_folders(path) : mkdtemp(path) != NULL) && realpath(path, folder->path) &&
      access(folder->path, W_OK | X_OK) == 0) {
    return true;
  }
  xa_complain("cannot write profiles to %s: %s", named ? named : path, strerror(errno));
  return false;
}

static bool prepend_to_list(const char *variable, const char *item) {
  const char *others = getenv(variable);
  struct xa_buffer list = {0};
  xa_buffer_printf(&list, "%s", item);
  if (others && *others) xa_buffer_printf(&list, ":%s", others);
  bool is_set = !list.failed && setenv(variable, list.data, 1) == 0;
  xa_buffer_free(&list);
  return is_set;
}

/* LD_PRELOAD is split at spaces, but LD_LIBRARY_PATH is not. Cuts `library` in two. */
static bool preload_by_name(char *library) {
  char *name = strrchr(library, '/');
  *name++ = '\0';
  return prepend_to_list("LD_LIBRARY_PATH", library) && prepend_to_list("LD_PRELOAD", name);
}

static bool preload_agent(void) {
  char *library = xa_find_library();
  if (!library) {
    xa_complain("cannot find " XA_LIBRARY_NAME "; set XRAY_AGENT_LIBRARY to its path");
    return false;
  }
  bool is_usable = false;
  if (!strpbrk(library, " :")) {
    is_usable = prepend_to_list("LD_PRELOAD", library);
  } else if (!strpbrk(library, ":;") && !strchr(strrchr(library, '/'), ' ')) {
    is_usable = preload_by_name(library);
  } else {
    xa_complain("the loader would split this path in LD_PRELOAD: %s", library);
  }
  free(library);
  return is_usable;
}

static bool prepare(const struct xa_invocation *invocation, struct folder *folder) {
  struct xa_settings settings;
  xa_log_set_sink(ignore_line); /* The agent itself will warn of bad values. */
  if (!xa_settings_load(&settings, environ)) return false;
  for (size_t i = 0; i < XA_LENGTH(defaults); i++) {
    if (!is_set(&settings, defaults[i].name)) setenv(defaults[i].name, defaults[i].value, 1);
  }
  if (!settings.allocation_enabled && !is_set(&settings, "PROFILING_HEAP_LIVE_ENABLED")) {
    unsetenv("PROFILING_HEAP_LIVE_ENABLED");
  }
  const char *period = xa_flag_value(invocation, "period");
  if (period) setenv("PROFILING_UPLOAD_PERIOD", period, 1);
  const char *output = xa_flag_value(invocation, "output");
  bool is_ready = preload_agent() &&
                  prepare_folder(folder, output ? output : settings.output_dir) &&
                  setenv("PROFILING_OUTPUT_DIR", folder->path, 1) == 0 &&
                  setenv("PROFILING_ENABLED", "true", 1) == 0;
  xa_settings_free(&settings);
  return is_ready;
}

static void explain_silence(const char *program, struct xa_child_end end) {
  if (end.signal) {
    xa_complain("no profile: %s was killed (%s) before its first window ended", program,
                strsignal(end.signal));
  } else {
    xa_complain(
        "no profile: %s may be static or setuid, or have left by _exit() within its first window; "
        "try '" XA_PROGRAM " doctor %s'",
        program, program);
  }
}

/* The folder may hold earlier runs too. */
static void summarize(const char *program, const struct folder *folder, int64_t start_ns,
                      struct xa_child_end end) {
  struct xa_analysis_options options = {.from_ns = start_ns};
  struct xa_input input = {.analysis = xa_analysis_new(&options), .options = &options};
  if (!input.analysis) return;
  xa_input_read(&input, (char *const[]){(char *)folder->path, NULL});
  if (xa_analysis_failed(input.analysis)) {
    xa_complain("out of memory; the profiles are in %s", folder->path);
  } else if (xa_analysis_summary(input.analysis).profile_count == 0) {
    explain_silence(program, end);
  } else {
    fputc('\n', stderr);
    xa_print_scope(stderr, input.analysis);
    xa_print_findings(stderr, input.analysis, SUMMARY_DEPTH);
    if (end.signal) {
      xa_print(stderr, XA_YELLOW, "The last window is lost: %s was killed (%s).\n", program,
               strsignal(end.signal));
    }
    xa_print(stderr, XA_DIM, "\nMore: " XA_PROGRAM " top|latency|slow|leaks|serve %s\n",
             folder->path);
  }
  xa_analysis_free(input.analysis);
}

static int run(const struct xa_invocation *invocation) {
  const char *period = xa_flag_value(invocation, "period");
  const char *output = xa_flag_value(invocation, "output");
  int64_t period_ns;
  if (period && (!xa_parse_duration(period, &period_ns) || period_ns <= 0)) {
    return xa_usage_error(invocation->command, "--period takes a duration such as 10s, not '%s'",
                          period);
  }
  if (output && !*output) return xa_usage_error(invocation->command, "--output needs a folder");
  if (invocation->operand_count == 0) {
    return xa_usage_error(invocation->command, "name the command to profile");
  }
  struct folder folder;
  if (!prepare(invocation, &folder)) return XA_EXIT_CANNOT_PREPARE;

  int64_t start_ns = xa_unix_ns();
  struct xa_child_end end = xa_run_child(invocation->operands);
  if (end.has_run && !xa_flag_value(invocation, "quiet")) {
    summarize(invocation->operands[0], &folder, start_ns, end);
  }
  if (folder.is_temporary && !end.has_run) rmdir(folder.path);
  return xa_end_like(end);
}

static const struct xa_flag flags[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "Write the profiles here, not in a new temporary folder",
     .completion = XA_COMPLETE_FOLDER},
    {.name = "period", .value = "DURATION", .help = "The length of a window; by default 1s"},
    {.name = "quiet", .letter = 'q', .help = "Print no summary"},
    {0},
};

const struct xa_command xa_run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT]...",
    .completion = XA_COMPLETE_COMMAND,
    .summary = "Profile a command, then sum up its leaks, stalls and busiest functions",
    .description =
        "Preloads the agent with the live heap and CPU sampling on, and with files as the "
        "destination. Any dynamically linked program gives heap and CPU profiles; one compiled "
        "with -fxray-instrument also gives calls and latencies. Its children are profiled too. "
        "PROFILING_* settings that you have made still apply.\n"
        "Signals are passed on, the summary goes to stderr, and the exit status is the command's: "
        "or 125 if profiling could not be set up, 126 if the command could not be run, and 127 if "
        "it was not found.",
    .examples =
        "xray-agent run -- ./server --port 8080\n"
        "xray-agent run -o profiles --period 10s -- python3 job.py",
    .flags = flags,
    .run = run,
};
