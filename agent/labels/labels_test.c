#include "agent/labels/labels.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const char *value_in(xa_label_set set, const char *key) {
  struct xa_user_label labels[XA_LABELS_MAX_KEYS];
  for (size_t i = 0, count = xa_labels_read(set, labels); i < count; i++) {
    if (strcmp(labels[i].key, key) == 0) return labels[i].value;
  }
  return "(absent)";
}

static xa_label_set with(xa_label_set set, const char *key, const char *value) {
  cr_assert_eq(xa_labels_change(&set, key, value), 0);
  return set;
}

static xa_label_set with_number(xa_label_set set, const char *key, unsigned number) {
  char value[16];
  snprintf(value, sizeof value, "%u", number);
  xa_labels_change(&set, key, value);
  return set;
}

Test(labels, equal_labels_make_the_same_set) {
  xa_label_set both = with(with(0, "a", "1"), "b", "2");
  cr_expect_eq(with(with(with(0, "b", "2"), "a", "12"), "a", "1"), both);
  cr_expect_str_eq(value_in(both, "a"), "1");
  cr_expect_str_eq(value_in(both, "b"), "2");
  cr_expect_eq(with(with(both, "a", NULL), "b", ""), 0);
  cr_expect_eq(with(both, "never set", NULL), both);
  cr_expect_eq(xa_labels_take_losses(), 0);
}

Test(labels, bad_keys_and_sets_change_nothing) {
  char long_key[XA_LABELS_LONGEST_KEY + 2] = "";
  memset(long_key, 'k', sizeof long_key - 1);
  const char *keys[] = {NULL, "", long_key, "thread name", "latency"};
  xa_label_set set = with(0, "a", "1"), before = set;
  for (size_t i = 0; i < XA_LENGTH(keys); i++) {
    cr_expect_eq(xa_labels_change(&set, keys[i], "x"), -EINVAL);
  }
  cr_expect_eq(set, before);
  cr_expect_str_eq(value_in(UINT16_MAX, "a"), "(absent)");
}

Test(labels, a_long_value_is_cut) {
  char value[300] = "";
  memset(value, 'v', sizeof value - 1);
  cr_expect_eq(strlen(value_in(with(0, "a", value), "a")), XA_LABELS_LONGEST_VALUE);
}

Test(labels, a_key_too_many_is_refused_and_counted) {
  xa_label_set set = 0;
  for (int i = 0; i < XA_LABELS_MAX_KEYS; i++) set = with(set, (char[]){(char)('a' + i), 0}, "1");
  cr_expect_eq(xa_labels_change(&set, "z", "1"), -ENOSPC);
  cr_expect_eq(xa_labels_take_losses(), 1);
}

Test(labels, without_memory_they_are_refused) {
  xa_memory_set_limit(0);
  xa_label_set set = 0;
  cr_expect_eq(xa_labels_change(&set, "a", "1"), -ENOSPC);
}

/* Far more combinations than there is room for. */
Test(labels, a_value_is_right_or_folded_and_counted) {
  xa_label_set set = 0;
  unsigned latest[XA_LABELS_MAX_KEYS] = {0}, seed = 1, folded = 0;
  for (int round = 0; round < 20000; round++) {
    int changed = rand_r(&seed) % XA_LABELS_MAX_KEYS;
    latest[changed] = (unsigned)rand_r(&seed) % 300;
    const char key[] = {(char)('a' + changed), 0};
    set = latest[changed] ? with_number(set, key, latest[changed]) : with(set, key, NULL);
    folded += strcmp(value_in(set, key), XA_LABELS_OTHER) == 0;
    for (int i = 0; i < XA_LABELS_MAX_KEYS; i++) {
      const char *value = value_in(set, (char[]){(char)('a' + i), 0});
      bool is_right = latest[i] ? (unsigned)atoi(value) == latest[i] : value[0] == '(';
      if (!is_right) cr_assert(latest[i] && strcmp(value, XA_LABELS_OTHER) == 0, "%s", value);
    }
  }
  cr_expect_gt(folded, 0);
  cr_expect_geq(xa_labels_take_losses(), folded);
}

enum { VALUES = 100 };

static void *intern_all(void *sets) {
  for (unsigned i = 0; i < VALUES; i++) ((xa_label_set *)sets)[i] = with_number(0, "a", i);
  return NULL;
}

Test(labels, racing_threads_agree) {
  xa_label_set sets[4][VALUES];
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    cr_assert_eq(pthread_create(&threads[i], NULL, intern_all, sets[i]), 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  for (int i = 1; i < 4; i++) cr_expect_arr_eq(sets[i], sets[0], sizeof sets[0]);
  cr_expect_str_eq(value_in(sets[0][42], "a"), "42");
}
