/* Reads the input as an INI file, as a list of variables, and as the value of every setting. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "settings/sources.h"
#include "settings/values.h"

enum { MOST_VARIABLES = 16 };

static void discard(const char *line, size_t size) {
  if (memchr(line, '\n', size) != line + size - 1) abort();
}

static void read_as_file(char *text) {
  struct xa_sources sources = {0};
  xa_sources_read_ini(&sources, "fuzz.ini", text);
  xa_sources_free(&sources);
}

static void read_as_environment(char *text) {
  char *environment[MOST_VARIABLES + 1] = {0};
  for (size_t i = 0; text && i < MOST_VARIABLES; i++) {
    environment[i] = strsep(&text, "\n");
    if (strstr(environment[i], "CONFIG")) return; /* It would open a file of the fuzzer's choice. */
  }
  struct xa_settings settings;
  if (!xa_settings_load(&settings, environment)) abort();
  if (settings.upload_period_ns <= 0 || !settings.allocation_sampling_distance) abort();
  for (char **tag = settings.tags; *tag; tag++) {
    if (!**tag || **tag == ':' || strchr(*tag, ',')) abort();
  }
  xa_settings_free(&settings);
}

static void read_as_values(char *text) {
  struct xa_settings settings = {0};
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    xa_option_set(&xa_options[i], &settings, text, "/home");
    xa_option_free(&xa_options[i], &settings);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  void (*const readers[])(char *) = {read_as_file, read_as_environment, read_as_values};
  xa_log_set_sink(discard);
  for (size_t i = 0; i < XA_LENGTH(readers); i++) {
    char *text = strndup((const char *)data, size);
    readers[i](text);
    free(text);
  }
  if (xa_memory_used()) abort();
  return 0;
}
