#include "agent/heap/filter.h"

#include <criterion/criterion.h>

#include "base/hash.h"

static struct xa_filter filter;

static uintptr_t address_of(uint64_t number) {
  return (uintptr_t)(xa_hash_mix(1, number) >> 20 << 4);
}

static size_t positives(size_t first, size_t end) {
  size_t count = 0;
  for (size_t i = first; i < end; i++) count += xa_filter_may_hold(&filter, address_of(i));
  return count;
}

Test(filter, rarely_errs_with_100000_members) {
  enum { MEMBERS = 100000 };
  for (size_t i = 0; i < MEMBERS; i++) xa_filter_add(&filter, address_of(i));
  cr_assert_eq(positives(0, MEMBERS), MEMBERS);
  cr_assert_lt(positives(MEMBERS, 2 * MEMBERS), MEMBERS / 20);
}

Test(filter, rarely_errs_when_members_are_evenly_spaced) {
  enum { MEMBERS = 100000, STRANGERS = 20000 };
  for (unsigned stride_bits = 12; stride_bits <= 26; stride_bits++) {
    memset(&filter, 0, sizeof filter);
    for (uintptr_t i = 0; i < MEMBERS; i++) xa_filter_add(&filter, i << stride_bits);
    cr_expect_lt(positives(0, STRANGERS), STRANGERS / 20, "stride 2^%u", stride_bits);
  }
}

Test(filter, overfull_words_forget_no_member_and_empty_again) {
  enum { MEMBERS = 400000, STEP = MEMBERS / 4 };
  for (size_t i = 0; i < MEMBERS; i++) xa_filter_add(&filter, address_of(i));
  for (size_t gone = 0; gone < MEMBERS; gone += STEP) {
    cr_assert_eq(positives(gone, MEMBERS), MEMBERS - gone);
    for (size_t i = gone; i < gone + STEP; i++) xa_filter_remove(&filter, address_of(i));
  }
  cr_assert_eq(positives(0, MEMBERS), 0);
}
