#include "tests/soak/gauges.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `slack` is by how much two medians may differ by chance. */
static const struct {
  const char *name;
  int64_t slack;
} gauges[GAUGES] = {
    [RSS] = {"RSS KiB", 1024},
    [ADDRESS_SPACE] = {"address space KiB", 80 << 10}, /* One of malloc's arenas, and a stack. */
    [AGENT_MEMORY] = {"agent KiB", 256},
    [MAPPINGS] = {"mappings", 16},
    [DESCRIPTORS] = {"descriptors", 3}, /* Those of an upload. */
    [THREADS] = {"threads", 1},
    [TIMERS] = {"timers", 1},
};

struct lines {
  int64_t count, last_number;
};

/* The lines of a file in /proc that start with `prefix`, and the number that follows it. */
static struct lines find_lines(pid_t process, const char *name, const char *prefix) {
  char line[PATH_MAX];
  (void)snprintf(line, sizeof line, "/proc/%d/%s", process, name);
  struct lines found = {0};
  FILE *file = fopen(line, "re");
  if (!file) return found;
  while (fgets(line, sizeof line, file)) {
    if (strncmp(line, prefix, strlen(prefix)) != 0) continue;
    found.count++;
    found.last_number = strtoll(line + strlen(prefix), NULL, 10);
  }
  (void)fclose(file);
  return found;
}

/* The exporter has a table of its own. A leak in any table shows in the highest number. */
static int64_t count_descriptors(pid_t process) {
  char pattern[64];
  (void)snprintf(pattern, sizeof pattern, "/proc/%d/task/*/fd/*", process);
  glob_t files = {0};
  glob(pattern, GLOB_NOSORT, NULL, &files);
  int64_t count = 0;
  for (size_t i = 0; i < files.gl_pathc; i++) {
    int64_t number = strtoll(strrchr(files.gl_pathv[i], '/') + 1, NULL, 10);
    if (number >= count) count = number + 1;
  }
  globfree(&files);
  return count;
}

struct reading gauges_read(pid_t process, int64_t agent_memory) {
  return (struct reading){{
      [RSS] = find_lines(process, "status", "VmRSS:").last_number,
      [ADDRESS_SPACE] = find_lines(process, "status", "VmSize:").last_number,
      [AGENT_MEMORY] = agent_memory / 1024,
      [MAPPINGS] = find_lines(process, "maps", "").count,
      [DESCRIPTORS] = count_descriptors(process),
      [THREADS] = find_lines(process, "status", "Threads:").last_number,
      [TIMERS] = find_lines(process, "timers", "ID:").count,
  }};
}

void gauges_print(const struct reading *reading) {
  for (int i = 0; i < GAUGES; i++) printf(", %s %" PRId64, gauges[i].name, reading->values[i]);
  putchar('\n');
}

static int compare(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

static int64_t median(const struct reading *readings, size_t count, enum gauge gauge) {
  int64_t *values = calloc(count, sizeof *values);
  if (!values) abort();
  for (size_t i = 0; i < count; i++) values[i] = readings[i].values[gauge];
  qsort(values, count, sizeof *values, compare);
  int64_t middle = values[count / 2];
  free(values);
  return middle;
}

bool gauges_are_flat(const struct reading *readings, size_t count) {
  bool all_flat = true;
  size_t quarter = count / 4;
  for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
    int64_t early = median(readings + quarter, quarter, gauge);
    int64_t late = median(readings + count - quarter, quarter, gauge);
    bool is_flat = late <= early + gauges[gauge].slack;
    printf("%-5s %s: %" PRId64 ", then %" PRId64 "\n", is_flat ? "ok" : "FAIL", gauges[gauge].name,
           early, late);
    all_flat &= is_flat;
  }
  return all_flat;
}
