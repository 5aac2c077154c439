#include "settings/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/memory.h"
#include "settings/ini.h"
#include "settings/parse.h"
#include "settings/sources.h"
#include "settings/values.h"

enum { MOST_WARNINGS = 20 };

/* A copy of `text` that is fit for a log. */
static char *without_secrets(const struct xa_option *option, const char *text) {
  char *copy = xa_strdup(option->kind == XA_OPTION_SECRET && *text ? "(hidden)" : text);
  if (copy && option->kind == XA_OPTION_URL) xa_strip_credentials(copy);
  return copy;
}

static void warn_bad_value(struct xa_sources *sources, const struct xa_option *option,
                           const struct xa_source *source) {
  struct xa_buffer *out = &sources->warnings;
  char *shown = without_secrets(option, source->text);
  xa_buffer_printf(out, "%s: ", source->origin);
  if (strchr(source->origin, ':')) xa_buffer_printf(out, "%s: ", option->name);
  xa_buffer_printf(out, "\"%.100s\" is not ", shown ? shown : "");
  xa_option_describe(option, out);
  XA_SOURCES_WARN(sources, "; using %s", option->initial ? option->initial : "the default");
  xa_free(shown);
}

static void apply(struct xa_settings *settings, struct xa_sources *sources, size_t index) {
  const struct xa_option *option = &xa_options[index];
  struct xa_source *source = &sources->of[index];
  struct xa_setting *effective = &settings->effective[index];
  *effective = (struct xa_setting){.name = option->name, .help = option->help};
  if (sources->out_of_memory) return;

  const char *text = source->text;
  int result = text ? xa_option_set(option, settings, text, sources->home) : -ENOENT;
  if (result == -EINVAL) warn_bad_value(sources, option, source);
  if (result == 0) {
    effective->origin = source->origin;
    source->origin = NULL;
  } else if (result != -ENOMEM) {
    text = option->initial ? option->initial : "";
    result = xa_option_set(option, settings, text, NULL);
  }
  effective->value = without_secrets(option, text);
  sources->out_of_memory = result != 0 || !effective->value;
}

static size_t index_of(size_t field) {
  size_t index = 0;
  while (xa_options[index].field != field) index++;
  return index;
}

#define INDEX_OF(field) index_of(offsetof(struct xa_settings, field))

static void read_file(struct xa_sources *sources, const char *path) {
  struct xa_buffer text = {0};
  const char *problem = xa_read_text_file(path, &text);
  if (problem) {
    XA_SOURCES_WARN(sources, "PROFILING_CONFIG: cannot read %s: %s", path, problem);
  } else {
    xa_sources_read_ini(sources, path, text.data);
  }
  xa_buffer_free(&text);
}

/* Records that another setting decided this one. */
static bool overrule(struct xa_setting *effective, const char *value, const char *origin) {
  xa_free(effective->value);
  xa_free(effective->origin);
  effective->value = xa_strdup(value);
  effective->origin = xa_strdup(origin);
  return effective->value && effective->origin;
}

static bool fill_from_tag(struct xa_settings *settings, char **field, const char *prefix) {
  if (*field) return true;
  const char *value = NULL;
  for (char **tag = settings->tags; *tag; tag++) {
    if (strncmp(*tag, prefix, strlen(prefix)) == 0) value = *tag + strlen(prefix);
  }
  if (!value) return true;
  *field = xa_strdup(value);
  size_t index = index_of((size_t)((char *)field - (char *)settings));
  return *field && overrule(&settings->effective[index], value, "DD_TAGS");
}

/* Applies the rules that join one setting to another. */
static bool reconcile(struct xa_settings *settings, struct xa_sources *sources) {
  if (settings->heap_live_enabled && !settings->allocation_enabled) {
    XA_SOURCES_WARN(sources,
                    "PROFILING_HEAP_LIVE_ENABLED needs allocation profiling, which "
                    "PROFILING_ALLOCATION_ENABLED turns off; the live heap is not tracked");
    settings->heap_live_enabled = false;
    struct xa_setting *effective = &settings->effective[INDEX_OF(heap_live_enabled)];
    if (!overrule(effective, "false", "PROFILING_ALLOCATION_ENABLED")) return false;
  }
  if (!fill_from_tag(settings, &settings->service, "service:") ||
      !fill_from_tag(settings, &settings->env, "env:") ||
      !fill_from_tag(settings, &settings->version, "version:")) {
    return false;
  }
  if (!settings->service) {
    const char *program = program_invocation_short_name;
    settings->service = xa_strdup(program && *program ? program : "unnamed");
  }
  return settings->service;
}

static void log_warnings(const struct xa_buffer *warnings) {
  size_t count = 0;
  for (size_t at = 0; at < warnings->size; at += strlen(warnings->data + at) + 1) {
    if (count++ < MOST_WARNINGS) xa_log(XA_LOG_WARN, "%s", warnings->data + at);
  }
  if (count > MOST_WARNINGS) {
    xa_log(XA_LOG_WARN, "and %zu more problems with the settings", count - MOST_WARNINGS);
  }
}

bool xa_settings_load(struct xa_settings *settings, char *const *environment) {
  *settings = (struct xa_settings){0};
  settings->effective = xa_alloc(XA_OPTION_TOTAL * sizeof *settings->effective);
  if (!settings->effective) return false;
  settings->effective_count = XA_OPTION_TOTAL;

  /* Whoever runs a setuid program must not choose what it reads or where it writes. */
  struct xa_sources sources = {0};
  if (!getauxval(AT_SECURE)) xa_sources_read_environment(&sources, environment);
  size_t config = INDEX_OF(config_path);
  apply(settings, &sources, config);
  if (settings->config_path) read_file(&sources, settings->config_path);
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    if (i != config) apply(settings, &sources, i);
  }

  bool loaded = !sources.out_of_memory && reconcile(settings, &sources);
  if (loaded) {
    xa_log_set_level(settings->log_level);
    log_warnings(&sources.warnings);
  } else {
    xa_settings_free(settings);
  }
  xa_sources_free(&sources);
  return loaded;
}

void xa_settings_free(struct xa_settings *settings) {
  for (size_t i = 0; i < settings->effective_count; i++) {
    xa_option_free(&xa_options[i], settings);
    xa_free(settings->effective[i].value);
    xa_free(settings->effective[i].origin);
  }
  xa_free(settings->effective);
  *settings = (struct xa_settings){0};
}
