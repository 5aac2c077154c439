#include "agent/heap/sampler.h"

#include <criterion/criterion.h>
#include <fenv.h>
#include <math.h>

enum { DISTANCE = 4096, WANTED_SAMPLES = 20000 };

struct estimate {
  double count, bytes;
};

static void allocate(size_t size, struct estimate *estimate) {
  struct xa_weight weight;
  if (xa_sampler_skips(size) || !xa_sampler_pick(size, DISTANCE, &weight)) return;
  estimate->count += weight.count;
  estimate->bytes += (double)weight.bytes;
}

/* 20,000 samples give a standard error of at most 0.8%, so 5% is beyond six of them. */
static void expect_close(struct estimate estimate, double count, size_t size) {
  cr_expect_float_eq(estimate.count / count, 1, 0.05, "count at size %zu", size);
  cr_expect_float_eq(estimate.bytes, count * (double)size, 0.05 * count * (double)size,
                     "bytes at size %zu", size);
}

Test(sampler, every_size_is_unbiased) {
  static const size_t sizes[] = {8, 100, DISTANCE / 2, DISTANCE, 2 * DISTANCE, 100 * DISTANCE};
  for (size_t i = 0; i < XA_LENGTH(sizes); i++) {
    size_t count = WANTED_SAMPLES * (DISTANCE / sizes[i] + 1);
    struct estimate estimate = {0};
    for (size_t j = 0; j < count; j++) allocate(sizes[i], &estimate);
    expect_close(estimate, (double)count, sizes[i]);
  }
}

Test(sampler, a_rhythm_of_sizes_favours_neither) {
  enum { SMALL = 64, LARGE = DISTANCE - SMALL, PAIRS = WANTED_SAMPLES * (DISTANCE / SMALL) };
  struct estimate small = {0};
  struct estimate large = {0};
  for (size_t i = 0; i < PAIRS; i++) {
    allocate(SMALL, &small);
    allocate(LARGE, &large);
  }
  expect_close(small, PAIRS, SMALL);
  expect_close(large, PAIRS, LARGE);
}

Test(sampler, a_threads_first_block_has_the_usual_chance) {
  enum { SIZE = DISTANCE / 4, THREADS = 5 * WANTED_SAMPLES };
  struct estimate estimate = {0};
  for (size_t i = 0; i < THREADS; i++) {
    xa_sampler_restart_after(0);
    allocate(SIZE, &estimate);
  }
  expect_close(estimate, THREADS, SIZE);
}

Test(sampler, distance_one_picks_everything_and_zero_nothing) {
  struct xa_weight weight;
  for (size_t size = 0; size < 100; size++) {
    cr_assert(!xa_sampler_skips(size) && xa_sampler_pick(size, 1, &weight));
    cr_assert(weight.count == 1 && weight.bytes == size);
  }
  cr_assert_not(xa_sampler_pick(SIZE_MAX, 0, &weight));
  cr_assert(xa_sampler_skips(100), "with sampling off, small blocks must take the fast path");
}

Test(sampler, raises_no_floating_point_flag) {
  struct xa_weight weight;
  feclearexcept(FE_ALL_EXCEPT);
  for (int i = 0; i < 100; i++) xa_sampler_pick(DISTANCE, DISTANCE, &weight);
  cr_assert_eq(fetestexcept(FE_ALL_EXCEPT), 0);
}
