#include "settings/sources.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "settings/ini.h"
#include "settings/parse.h"

enum { LONGEST_NAME = 96, MOST_TYPOS = 3 };

/* An alias ranks one below its place. */
enum { RANK_FILE = 2, RANK_PREFIXED = 4, RANK_BARE = 6 };

static const char *without(const char *prefix, const char *name) {
  return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* `name` has no DD_ in front. False if there is no such setting. */
static bool offer(struct xa_sources *sources, const char *name, int rank, const char *text,
                  const char *origin) {
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    bool is_alias = xa_options[i].alias && strcmp(name, xa_options[i].alias) == 0;
    if (!is_alias && strcmp(name, without("DD_", xa_options[i].name)) != 0) continue;
    struct xa_source *source = &sources->of[i];
    char *copy = xa_strdup(text);
    const char *clean = copy ? xa_unquote(copy) : "";
    if (*clean && rank - is_alias >= source->rank) {
      xa_free(source->text);
      xa_free(source->origin);
      *source = (struct xa_source){xa_strdup(clean), xa_strdup(origin), rank - is_alias};
      sources->out_of_memory |= !source->text || !source->origin;
    }
    sources->out_of_memory |= !copy;
    xa_free(copy);
    return true;
  }
  return false;
}

/* Levenshtein's distance. `typed` is shorter than LONGEST_NAME. */
static size_t typos(const char *typed, const char *name) {
  size_t length = strlen(typed);
  size_t row[LONGEST_NAME];
  for (size_t i = 0; i <= length; i++) row[i] = i;
  for (; *name; name++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= length; i++) {
      size_t replaced = diagonal + (typed[i - 1] != *name);
      diagonal = row[i];
      size_t shifted = XA_MIN(row[i], row[i - 1]) + 1;
      row[i] = XA_MIN(replaced, shifted);
    }
  }
  return row[length];
}

static void warn_unknown(struct xa_sources *sources, const char *as_typed, const char *name) {
  const char *nearest = NULL;
  size_t fewest = MOST_TYPOS + 1;
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    size_t count = typos(name, without("DD_", xa_options[i].name));
    if (count >= fewest) continue;
    fewest = count;
    nearest = xa_options[i].name;
  }
  if (nearest) {
    XA_SOURCES_WARN(sources, "%s is not a setting; did you mean %s?", as_typed, nearest);
  } else {
    XA_SOURCES_WARN(sources, "%s is not a setting", as_typed);
  }
}

void xa_sources_read_environment(struct xa_sources *sources, char *const *environment) {
  for (; environment && *environment; environment++) {
    const char *entry = *environment;
    if (without("HOME=", entry) != entry) sources->home = without("HOME=", entry);
    bool prefixed = without("DD_", entry) != entry;
    const char *equals = strchr(entry, '=');
    if (!equals || (!prefixed && without("PROFILING_", entry) == entry)) continue;
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "%.*s", (int)(equals - entry), entry);
    bool known = offer(sources, without("DD_", name), prefixed ? RANK_PREFIXED : RANK_BARE,
                       equals + 1, name);
    if (!known && !prefixed) warn_unknown(sources, name, name);
  }
}

/* Spells a key as a variable: `enabled` in [datadog.profiling] is DATADOG_PROFILING_ENABLED. A key
 * that is written in full means the same in any section. */
static void spell_as_variable(const struct xa_ini_entry *entry, char name[LONGEST_NAME]) {
  bool in_full = !*entry->section || xa_starts_with_word(entry->key, "datadog") ||
                 xa_starts_with_word(entry->key, "dd_") ||
                 xa_starts_with_word(entry->key, "profiling");
  (void)snprintf(name, LONGEST_NAME, "%s%s%s", in_full ? "" : entry->section, in_full ? "" : "_",
                 entry->key);
  for (char *next = name; *next; next++) {
    if (*next >= 'a' && *next <= 'z') *next = (char)(*next - 'a' + 'A');
    if (*next == '.' || *next == '-' || *next == ' ') *next = '_';
  }
}

static void read_entry(struct xa_sources *sources, const struct xa_ini_entry *entry,
                       const char *origin) {
  char variable[LONGEST_NAME];
  spell_as_variable(entry, variable);
  const char *name = without("DD_", without("DATADOG_", variable));
  if (strcmp(name, "PROFILING_CONFIG") == 0) {
    XA_SOURCES_WARN(sources, "%s: a file of settings cannot name another", origin);
    return;
  }
  if (offer(sources, name, RANK_FILE, entry->value, origin)) return;
  bool for_other_tools = name != variable && without("PROFILING_", name) == name;
  if (for_other_tools) return;
  xa_buffer_printf(&sources->warnings, "%s: ", origin);
  warn_unknown(sources, entry->key, name);
}

void xa_sources_read_ini(struct xa_sources *sources, const char *path, char *text) {
  struct xa_ini_reader reader = {0};
  reader.next = text;
  struct xa_ini_entry entry;
  while (xa_ini_next(&reader, &entry)) {
    struct xa_buffer origin = {0};
    if (!xa_buffer_printf(&origin, "%s:%d", path, entry.line)) {
      sources->out_of_memory = true;
    } else if (entry.key) {
      read_entry(sources, &entry, origin.data);
    } else {
      XA_SOURCES_WARN(sources, "%s: expected key = value", origin.data);
    }
    xa_buffer_free(&origin);
  }
}

void xa_sources_free(struct xa_sources *sources) {
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    xa_free(sources->of[i].text);
    xa_free(sources->of[i].origin);
  }
  xa_buffer_free(&sources->warnings);
}
