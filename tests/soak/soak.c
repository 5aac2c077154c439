/* Runs host.c under the agent for a long time, against a collector that comes and goes, and checks
 * that nothing grows and that the counts add up. Run it through scripts/soak. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "exporter/profile/names.h"
#include "tests/soak/collector.h"
#include "tests/soak/gauges.h"
#include "tests/soak/tally.h"

#define FOLDER "profiles"
#define EXPECTATIONS "expectations"

enum { WINDOWS_A_SECOND = 10, MOOD_SECONDS = 6, LEAST_SECONDS = 30 };

/* Returns the end of a pipe, to be closed when the host is to stop. */
static int start_host(char **command, int port, pid_t *host) {
  char url[64];
  (void)snprintf(url, sizeof url, "PROFILING_URL=http://127.0.0.1:%d", port);
  char folder[] = "PROFILING_OUTPUT_DIR=" FOLDER;
  char *environment[] = {url,
                         folder,
                         "LD_LIBRARY_PATH=.",
                         "PROFILING_UPLOAD_PERIOD=100ms",
                         "PROFILING_UPLOAD_TIMEOUT=2s",
                         "PROFILING_ALLOCATION_SAMPLING_DISTANCE=1",
                         "PROFILING_HEAP_LIVE_ENABLED=true",
                         "PROFILING_CPU_ENABLED=true",
                         NULL};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) err(EXIT_FAILURE, "pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, EXPECTATIONS,
                                   O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  int error = posix_spawn(host, command[0], &actions, NULL, command, environment);
  if (error) errx(EXIT_FAILURE, "cannot run %s: %s", command[0], strerror(error));
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  return ends[1];
}

/* Every other spell is a good one, and so is the last, in which the queue empties. */
static enum mood mood_at(long second, long seconds) {
  long spell = second / MOOD_SECONDS;
  if (spell % 2 == 0 || second >= seconds - MOOD_SECONDS) return MOOD_ACCEPTS;
  return (enum mood)(1 + (spell / 2 % (MOOD_COUNT - 1)));
}

static bool watch(struct tally *tally, long seconds) {
  struct reading *readings = calloc(seconds, sizeof *readings);
  if (!readings) err(EXIT_FAILURE, "calloc");
  int64_t start_ns = xa_monotonic_ns();
  for (long second = 0; second < seconds; second++) {
    collector_set_mood(mood_at(second, seconds));
    struct timespec next = xa_timespec(start_ns + ((second + 1) * XA_SECOND));
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    int status = 0;
    if (waitpid(tally->host, &status, WNOHANG) != 0) {
      errx(EXIT_FAILURE, "the host ended after %ld s, with wait status %#x", second, status);
    }
    tally_folder(tally, FOLDER);
    readings[second] = gauges_read(tally->host, tally->agent_memory);
    if (second % 60 == 59) {
      printf("%3ld min: windows %zu", (second + 1) / 60, tally->windows);
      gauges_print(&readings[second]);
    }
  }
  bool is_flat = gauges_are_flat(readings, seconds);
  free(readings);
  return is_flat;
}

static bool verdict(bool holds) {
  printf("%-5s ", holds ? "ok" : "FAIL");
  return holds;
}

static bool ends_well(pid_t host, long seconds) {
  int status = -1;
  struct rusage usage = {0};
  wait4(host, &status, 0, &usage);
  bool holds = verdict(status == 0);
  printf("wait status %#x, with %ld%% of a core\n", status,
         100 * (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) / seconds);
  return holds;
}

static bool counts_add_up(void) {
  FILE *file = fopen(EXPECTATIONS, "re");
  if (!file) err(EXIT_FAILURE, EXPECTATIONS);
  size_t checked = 0, held = 0;
  for (char relation, type[64], function[64], count[32];
       fscanf(file, " %c %63s %63s %31s", &relation, type, function, count) == 4; checked++) {
    int64_t made = strtoll(count, NULL, 10), seen = tally_sum(type, function);
    held += verdict(relation == '=' ? seen == made : seen > 0 && seen <= made);
    printf("%s of %s: %" PRId64 " of %s%" PRId64 "\n", type, function, seen,
           relation == '=' ? "" : "at most ", made);
  }
  (void)fclose(file);
  return checked > 0 && held == checked;
}

static bool windows_add_up(const struct tally *tally) {
  size_t accepted = collector_count_accepted();
  size_t lost = (size_t)tally_sum("comment", XA_KEY_LOST_PREFIX "profiles");
  bool holds = verdict(accepted > 0 && accepted + lost >= tally->windows);
  printf("windows: %zu, of which %zu were accepted and %zu counted as lost\n", tally->windows,
         accepted, lost);
  printf("      the longest: %" PRId64 " ms; windows of children: %zu\n",
         tally->longest_window_ns / XA_MILLISECOND, tally->windows_of_children);
  tally_print_losses();
  return holds;
}

int main(int argc, char **argv) {
  long seconds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
  if (seconds < LEAST_SECONDS) errx(2, "usage: soak SECONDS HOST ARG..., for 30 s or more");
  setlinebuf(stdout);
  struct tally tally = {0};
  int port = collector_open(2 * (size_t)seconds * WINDOWS_A_SECOND);
  int hosts_stdin = start_host(argv + 2, port, &tally.host);
  collector_watch(tally.host);

  bool passed = watch(&tally, seconds);
  close(hosts_stdin);
  passed &= ends_well(tally.host, seconds);
  tally_folder(&tally, FOLDER);
  passed &= counts_add_up();
  passed &= windows_add_up(&tally);
  puts(passed ? "passed" : "FAILED");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
