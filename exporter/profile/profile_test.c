#include "exporter/profile/profile.h"

#include <criterion/criterion.h>
#include <stdio.h>

#include "base/memory.h"
#include "exporter/profile/copy.h"

static struct xa_profile *profile;

static void set_up(void) {
  profile = xa_profile_new();
}

static void tear_down(void) {
  xa_profile_free(profile);
  cr_expect_eq(xa_memory_used(), 0);
}

TestSuite(profile, .init = set_up, .fini = tear_down);

static uint32_t location_named(struct xa_profile *in, const char *name) {
  struct xa_function function = {.name = xa_profile_intern(in, name)};
  struct xa_line line = {.function = xa_profile_add_function(in, &function)};
  return xa_profile_add_location(in, 0, 0, &line, 1);
}

static bool add(struct xa_profile *in, const char *leaf, const int64_t *values) {
  uint32_t location = location_named(in, leaf);
  struct xa_sample sample = {.locations = &location, .location_count = 1, .values = values};
  return xa_profile_add_sample(in, &sample);
}

static const char *leaf_of(const struct xa_profile *in, size_t index) {
  const struct xa_location *leaf = &in->locations[xa_profile_sample(in, index).locations[0] - 1];
  return xa_profile_text(in, in->functions[in->lines[leaf->first_line].function - 1].name);
}

Test(profile, strings_are_interned_and_never_move) {
  xa_string first = xa_profile_intern(profile, "first");
  const char *text = xa_profile_text(profile, first);
  for (int i = 0; i < 20000; i++) {
    char other[16];
    snprintf(other, sizeof other, "%d", i);
    xa_profile_intern(profile, other);
  }
  cr_expect_eq(xa_profile_intern(profile, "first"), first);
  cr_expect_eq(xa_profile_text(profile, first), text);
  cr_expect_eq(xa_profile_intern(profile, ""), 0);
  cr_expect_eq(profile->string_count, 20002);
}

Test(profile, bytes_that_are_not_utf8_are_replaced) {
  static const char *const cases[][2] = {
      {"caf\xc3\xa9 \xf0\x9f\x94\xa5", "caf\xc3\xa9 \xf0\x9f\x94\xa5"},
      {"cut\xe2\x82", "cut??"},
      {"\xc0\xaf", "??"},
      {"\xed\xa0\x80", "???"},
      {"\xf4\x90\x80\x80x\xff", "????x?"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    cr_expect_str_eq(xa_profile_text(profile, xa_profile_intern(profile, cases[i][0])),
                     cases[i][1]);
  }
  cr_expect_str_eq(xa_profile_text(profile, xa_profile_intern_bytes(profile, "a\0b", 3)), "a?b");
}

Test(profile, samples_merge_whatever_the_order_of_their_labels) {
  xa_profile_add_type(profile, "calls", "count");
  struct xa_label a = {.key = xa_profile_intern(profile, "a"), .number = 1};
  struct xa_label b = {.key = xa_profile_intern(profile, "b"), .number = 2};
  struct xa_label orders[][2] = {{a, b}, {b, a}, {a, a}};
  for (size_t i = 0; i < XA_LENGTH(orders); i++) {
    struct xa_sample sample = {.labels = orders[i], .label_count = 2, .values = (int64_t[]){5}};
    cr_assert(xa_profile_add_sample(profile, &sample));
  }
  cr_assert_eq(profile->sample_count, 2);
  struct xa_sample merged = xa_profile_sample(profile, 0);
  cr_expect_eq(merged.values[0], 10);
  cr_expect_eq(xa_profile_find_label(profile, &merged, "b")->number, 2);
  cr_expect_null(xa_profile_find_label(profile, &merged, "c"));
}

Test(profile, sums_saturate) {
  xa_profile_add_type(profile, "calls", "count");
  add(profile, "f", (int64_t[]){INT64_MAX - 1});
  add(profile, "f", (int64_t[]){5});
  cr_expect_eq(xa_profile_sample(profile, 0).values[0], INT64_MAX);
  cr_expect_eq(xa_profile_add_type(profile, "late", "count"), -1);
}

Test(profile, comments_are_found_by_their_whole_key) {
  xa_profile_add_comment(profile, "rss_bytes=%d", 7);
  cr_expect_str_eq(xa_profile_find_comment(profile, "rss_bytes"), "7");
  cr_expect_null(xa_profile_find_comment(profile, "rss"));
}

Test(profile, running_out_of_memory_leaves_it_valid) {
  for (size_t limit = 1000; limit < 60000; limit += 487) {
    xa_profile_free(profile);
    xa_memory_set_limit(SIZE_MAX);
    profile = xa_profile_new();
    xa_profile_add_type(profile, "calls", "count");
    xa_memory_set_limit(limit);
    size_t added = 0;
    for (char name[24];; added++) {
      snprintf(name, sizeof name, "%zu", added);
      if (!xa_profile_intern(profile, name) || !add(profile, name, (int64_t[]){1})) break;
    }
    cr_assert(profile->ran_out_of_memory);
    cr_assert_eq(profile->sample_count, added);
    for (size_t i = 0; i < added; i++) {
      if (strtoul(leaf_of(profile, i), NULL, 10) != i) cr_assert_fail("sample %zu is wrong", i);
    }
  }
}
