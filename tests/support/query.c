/* The queries that profiles.h declares. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "exporter/profile/names.h"
#include "tests/support/profiles.h"

enum { DUMPED_SAMPLES = 40 };

static const char *function_name(const struct xa_profile *profile, const struct xa_line *line) {
  if (!line->function) return "?";
  return xa_profile_text(profile, profile->functions[line->function - 1].name);
}

/* ";main;parse;lex;": with a separator at both ends, every match is of whole names. */
static const char *fenced_stack(const struct xa_profile *profile, const struct xa_sample *sample) {
  struct xa_buffer text = {0};
  xa_buffer_printf(&text, ";");
  for (size_t i = sample->location_count; i-- > 0;) {
    const struct xa_location *location = &profile->locations[sample->locations[i] - 1];
    if (location->line_count == 0) xa_buffer_printf(&text, "0x%" PRIx64 ";", location->address);
    for (size_t j = location->line_count; j-- > 0;) {
      const struct xa_line *line = &profile->lines[location->first_line + j];
      xa_buffer_printf(&text, "%s;", function_name(profile, line));
    }
  }
  if (sample->location_count == 0) xa_buffer_printf(&text, ";");
  return xt_keep(text.data);
}

static const char *fenced(const char *names) {
  return xt_format(";%s;", names);
}

static bool ends_with(const char *text, const char *end) {
  size_t length = strlen(text), end_length = strlen(end);
  return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

static const char *label_value(const struct xa_profile *profile, const struct xa_label *label) {
  return label->text ? xa_profile_text(profile, label->text) : xt_format("%" PRId64, label->number);
}

const char *xt_label(const struct xt_match *match, const char *key) {
  const struct xa_label *label = xa_profile_find_label(match->profile, &match->sample, key);
  return label ? label_value(match->profile, label) : NULL;
}

int64_t xt_label_number(const struct xt_match *match, const char *key) {
  const struct xa_label *label = xa_profile_find_label(match->profile, &match->sample, key);
  if (!label || label->text) cr_assert_fail("%s has no number labelled %s", match->stack, key);
  return label->number;
}

static bool has_label(const struct xt_match *match, const char *wanted) {
  const char *equals = strchr(wanted, '=');
  if (!equals) return xt_label(match, wanted) != NULL;
  const char *value = xt_label(match, xt_format("%.*s", (int)(equals - wanted), wanted));
  return value && strcmp(value, equals + 1) == 0;
}

static bool meets(const struct xt_match *match, const char *stack, const struct xt_query *query) {
  return (!query->function || ends_with(stack, fenced(query->function))) &&
         (!query->suffix || ends_with(stack, fenced(query->suffix))) &&
         (!query->under || strstr(stack, fenced(query->under))) &&
         (!query->stack || strcmp(match->stack, query->stack) == 0) &&
         (!query->glob || fnmatch(query->glob, match->stack, 0) == 0) &&
         (!query->label || has_label(match, query->label)) &&
         (!query->no_label || !has_label(match, query->no_label));
}

static const char *runtime_id(const struct xa_profile *profile) {
  const char *id = xa_profile_find_comment(profile, XA_KEY_RUNTIME_ID);
  return id ? id : "";
}

static bool is_superseded(const struct xt_profiles *profiles, size_t index, const char *type) {
  if (strcmp(type, XA_TYPE_HEAP_LIVE_SAMPLES) != 0 && strcmp(type, XA_TYPE_HEAP_LIVE_SIZE) != 0) {
    return false;
  }
  const char *id = runtime_id(profiles->windows[index]);
  for (size_t later = index + 1; later < profiles->count; later++) {
    if (strcmp(runtime_id(profiles->windows[later]), id) == 0) return true;
  }
  return false;
}

static void select_in(const struct xa_profile *profile, const struct xt_query *query,
                      struct xt_matches *matches) {
  int type = xa_profile_find_type(profile, query->type);
  for (size_t i = 0; type >= 0 && i < profile->sample_count; i++) {
    struct xt_match match = {.profile = profile, .sample = xa_profile_sample(profile, i)};
    match.value = match.sample.values[type];
    if (match.value == 0) continue;
    const char *stack = fenced_stack(profile, &match.sample);
    match.stack = xt_format("%.*s", (int)strlen(stack) - 2, stack + 1);
    if (!meets(&match, stack, query)) continue;
    matches->items[matches->count++] = match;
    matches->sum += match.value;
  }
}

struct xt_matches xt_select_query(const struct xt_profiles *profiles,
                                  const struct xt_query *query) {
  /* Or a misspelt type, or a feature that never started, would pass for a sum of 0. */
  cr_assert(xt_has_type(profiles, query->type), "none of %zu profiles has the sample type %s",
            profiles->count, query->type);
  size_t room = 0;
  for (size_t i = 0; i < profiles->count; i++) room += profiles->windows[i]->sample_count;
  struct xt_matches matches = {.items = xt_alloc(room * sizeof(struct xt_match))};
  for (size_t i = 0; i < profiles->count; i++) {
    if (!is_superseded(profiles, i, query->type)) select_in(profiles->windows[i], query, &matches);
  }
  return matches;
}

static int largest_first(const void *left, const void *right) {
  const struct xt_match *a = left, *b = right;
  return (a->value < b->value) - (a->value > b->value);
}

static void print_match(struct xa_buffer *text, const struct xt_match *match) {
  xa_buffer_printf(text, "%14" PRId64 "  %.400s", match->value, match->stack);
  for (size_t i = 0; i < match->sample.label_count; i++) {
    const struct xa_label *label = &match->sample.labels[i];
    xa_buffer_printf(text, " [%s=%s]", xa_profile_text(match->profile, label->key),
                     label_value(match->profile, label));
  }
  xa_buffer_printf(text, "\n");
}

static void print_losses(struct xa_buffer *text, const struct xa_profile *profile) {
  for (size_t i = 0; i < profile->comment_count; i++) {
    const char *comment = xa_profile_text(profile, profile->comments[i]);
    if (fnmatch(XA_KEY_LOST_PREFIX "*=[!0]*", comment, 0) == 0) {
      xa_buffer_printf(text, "%s\n", comment);
    }
  }
}

const char *xt_dump(const struct xt_profiles *profiles, const char *type) {
  struct xt_matches all = xt_select(profiles, type);
  qsort(all.items, all.count, sizeof *all.items, largest_first);
  struct xa_buffer text = {0};
  xa_buffer_printf(&text, "%s: %" PRId64 " in %zu samples of %zu windows\n", type, all.sum,
                   all.count, profiles->count);
  for (size_t i = 0; i < XA_MIN(all.count, DUMPED_SAMPLES); i++) print_match(&text, &all.items[i]);
  for (size_t i = 0; i < profiles->count; i++) print_losses(&text, profiles->windows[i]);
  return xt_keep(text.data);
}

const char *xt_check_sum(const struct xt_profiles *profiles, int64_t low, int64_t high,
                         const struct xt_query *query) {
  int64_t sum = xt_select_query(profiles, query).sum;
  if (low <= sum && sum <= high) return NULL;
  const char *expected = low == high         ? xt_format("%" PRId64, low)
                         : high == INT64_MAX ? xt_format("at least %" PRId64, low)
                                             : xt_format("%" PRId64 " to %" PRId64, low, high);
  return xt_format("%" PRId64 ", but expected %s\n%s", sum, expected,
                   xt_dump(profiles, query->type));
}
