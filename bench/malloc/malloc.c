/* Prints the nanoseconds of CPU time that one malloc and its free take, in the best round.
 *
 *   malloc PAIRS_A_ROUND LIVE_BLOCKS
 *
 * A second thread is alive, as glibc is faster in a process that never had one. The blocks in use
 * rotate through a ring, so free sees many addresses. The time includes the samples taken.
 *
 * LIVE_BLOCKS are allocated first and never touched. At 4 MiB each, the default
 * distance samples all but 1 in 3,000 of them, and each takes about one page of real memory. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

enum { RING = 1024, BLOCK_BYTES = 32, ROUNDS = 20, LIVE_BLOCK_BYTES = 4 << 20 };

static size_t pairs;
static void *ring[RING];
static void *volatile last_live_block;

static void *idle(void *unused) {
  pause();
  return unused;
}

static double time_one_round(void) {
  int64_t start = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  for (size_t i = 0; i < pairs; i++) {
    void *block = malloc(BLOCK_BYTES);
    free(ring[i % RING]);
    ring[i % RING] = block;
  }
  return (double)(xa_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / (double)pairs;
}

/* tcmalloc gives a block that it samples a page of its own: the only sign that it is sampling. */
static size_t count_page_aligned_blocks(void) {
  size_t aligned = 0;
  for (size_t i = 0; i < pairs; i++) {
    void *block = malloc(BLOCK_BYTES);
    aligned += (uintptr_t)block % 4096 == 0;
    free(block);
  }
  return aligned;
}

static bool parse_count(const char *text, size_t *count) {
  char *end;
  errno = 0;
  *count = strtoul(text, &end, 10);
  return *text >= '0' && *text <= '9' && *end == '\0' && errno == 0;
}

int main(int argc, char **argv) {
  size_t live_blocks = 0;
  if (argc != 3 || !parse_count(argv[1], &pairs) || !parse_count(argv[2], &live_blocks)) {
    fputs("usage: malloc PAIRS_A_ROUND LIVE_BLOCKS\n", stderr);
    return 2;
  }
  pthread_t thread;
  if ((errno = pthread_create(&thread, NULL, idle, NULL))) {
    perror("pthread_create");
    return 1;
  }
  mallopt(M_MMAP_MAX, 0); /* A mapping for each block would exceed vm.max_map_count. */
  for (size_t i = 0; i < live_blocks; i++) {
    if (!(last_live_block = malloc(LIVE_BLOCK_BYTES))) {
      fprintf(stderr, "no memory for live block %zu\n", i + 1);
      return 1;
    }
  }
  double best = time_one_round();
  for (int i = 1; i < ROUNDS; i++) {
    double nanoseconds = time_one_round();
    best = XA_MIN(best, nanoseconds);
  }
  printf("pair_ns=%.3f pairs=%zu aligned=%zu\n", best, pairs * (ROUNDS + 1),
         count_page_aligned_blocks());
  return 0;
}
