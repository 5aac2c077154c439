#include "settings/values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "settings/parse.h"

static int set_choice(const struct xa_option *option, unsigned *field, const char *text) {
  if (xa_is_word(text, "warning")) text = "warn"; /* As the log itself spells it. */
  for (unsigned i = 0; option->choices[i]; i++) {
    if (!xa_is_word(text, option->choices[i])) continue;
    *field = i;
    return 0;
  }
  return -EINVAL;
}

static bool parse_duration(const char *text, uint64_t *ns) {
  return xa_parse_duration(text, (int64_t *)ns);
}

static int set_number(const struct xa_option *option, uint64_t *field, const char *text,
                      bool (*parse)(const char *, uint64_t *)) {
  uint64_t value;
  uint64_t min;
  uint64_t max;
  if (!parse(text, &value) || !parse(option->min, &min) || !parse(option->max, &max))
    return -EINVAL;
  if (value < min || value > max) return -EINVAL;
  *field = value;
  return 0;
}

static int set_budget(const struct xa_option *option, double *field, const char *text) {
  double value = XA_BUDGET_OFF;
  double max;
  if (!xa_is_word(text, "off") &&
      (!xa_parse_percent(text, &value) || !xa_parse_percent(option->max, &max) || value > max)) {
    return -EINVAL;
  }
  *field = value;
  return 0;
}

/* Text ends up in HTTP headers, where a line break would start another header. */
static int set_text(char **field, const char *text) {
  for (const char *next = text; *next; next++) {
    if ((unsigned char)*next < ' ') return -EINVAL;
  }
  *field = xa_strdup(text);
  return *field ? 0 : -ENOMEM;
}

/* Made absolute now, because a daemon changes its directory later. */
static int set_path(char **field, const char *text, const char *home) {
  struct xa_buffer path = {0};
  if (home && text[0] == '~' && text[1] == '/') {
    xa_buffer_printf(&path, "%s%s", home, text + 1);
  } else {
    char *directory = *text == '/' ? NULL : getcwd(NULL, 0);
    xa_buffer_printf(&path, "%s%s%s", directory ? directory : "", directory ? "/" : "", text);
    free(directory);
  }
  int result = path.failed ? -ENOMEM : set_text(field, path.data);
  xa_buffer_free(&path);
  return result;
}

static int set_list(char ***field, char **list) {
  if (!list) return -ENOMEM;
  *field = list;
  return 0;
}

int xa_option_set(const struct xa_option *option, struct xa_settings *settings, const char *text,
                  const char *home) {
  void *field = (char *)settings + option->field;
  if (option->kind == XA_OPTION_LIST) return set_list((char ***)field, xa_parse_list(text));
  if (option->kind == XA_OPTION_TAGS) return set_list((char ***)field, xa_parse_tags(text));
  if (!*text) return 0;
  switch (option->kind) {
    case XA_OPTION_BOOL:
      return xa_parse_bool(text, field) ? 0 : -EINVAL;
    case XA_OPTION_CHOICE:
      return set_choice(option, field, text);
    case XA_OPTION_COUNT:
      return set_number(option, field, text, xa_parse_count);
    case XA_OPTION_DURATION:
      return set_number(option, field, text, parse_duration);
    case XA_OPTION_SIZE:
      return set_number(option, field, text, xa_parse_size);
    case XA_OPTION_BUDGET:
      return set_budget(option, field, text);
    case XA_OPTION_PATH:
      return set_path((char **)field, text, home);
    default:
      return set_text((char **)field, text);
  }
}

void xa_option_free(const struct xa_option *option, struct xa_settings *settings) {
  if (option->kind < XA_OPTION_TEXT) return;
  void *block;
  memcpy((void *)&block, (char *)settings + option->field, sizeof block);
  xa_free(block);
}

void xa_option_describe(const struct xa_option *option, struct xa_buffer *out) {
  static const char *const kinds[] = {
      [XA_OPTION_BOOL] = "true or false",  [XA_OPTION_CHOICE] = "one of",
      [XA_OPTION_COUNT] = "a number",      [XA_OPTION_DURATION] = "a duration",
      [XA_OPTION_SIZE] = "a size",         [XA_OPTION_BUDGET] = "off, or a percentage",
      [XA_OPTION_TEXT] = "a line of text", [XA_OPTION_SECRET] = "a line of text",
      [XA_OPTION_URL] = "a URL",           [XA_OPTION_PATH] = "a path",
      [XA_OPTION_LIST] = "a list",         [XA_OPTION_TAGS] = "tags",
  };
  xa_buffer_printf(out, "%s", kinds[option->kind]);
  if (option->max) xa_buffer_printf(out, " from %s to %s", option->min, option->max);
  for (size_t i = 0; option->choices && option->choices[i]; i++) {
    xa_buffer_printf(out, "%s %s", i ? "," : "", option->choices[i]);
  }
}
