/* ARM's instruction fetches need not see stores. They do once the data cache has been cleaned and
 * the instruction caches invalidated, to the point of unification, with a barrier after each:
 *
 *   dc cvau; dsb ish; ic ivau; dsb ish
 *
 * Maintenance by address is broadcast to all cores, and `dsb ish` waits until they all have done
 * it. That holds too if this thread moves between cores on the way, as the kernel runs a `dsb ish`
 * when it switches threads. __builtin___clear_cache() is that sequence on AArch64; on ARM32, where
 * the instructions are privileged, it is the cacheflush system call.
 *
 * A core may still hold instructions that it fetched earlier. Only a context synchronisation event
 * on that very core drops them, which is why xa_cores_resynchronise() goes on to membarrier(). */
#include <string.h>

#include "agent/arch/arm_family/family.h"

/* Neighbours are cleaned together, which saves barriers and system calls. The gap is less than a
 * page, so all of a run is mapped. */
enum { LONGEST_GAP = 1024, RUNS = 3 /* Sleds, hook stubs and count stubs are written by turns. */ };

static struct run {
  uintptr_t start, end;
} runs[RUNS];
static size_t oldest_run;

static bool has_failed;

static void clean(struct run *run) {
  if (run->end && !xa_isa_clean_range(run->start, run->end)) has_failed = true;
  *run = (struct run){0};
}

static void note_written(uintptr_t start, uintptr_t end) {
  for (struct run *run = runs; run < runs + RUNS; run++) {
    if (run->end && start <= run->end + LONGEST_GAP && run->start <= end + LONGEST_GAP) {
      *run = (struct run){XA_MIN(run->start, start), XA_MAX(run->end, end)};
      return;
    }
  }
  clean(&runs[oldest_run]);
  runs[oldest_run] = (struct run){start, end};
  oldest_run = (oldest_run + 1) % RUNS;
}

/* An aligned word is stored, and fetched, whole. */
void xa_write_code(uintptr_t address, const void *words, size_t size) {
  for (size_t at = 0; at < size; at += XA_WORD) {
    uint32_t word;
    memcpy(&word, (const char *)words + at, sizeof word);
    *(volatile uint32_t *)(address + at) = word;
  }
  note_written(address, address + size);
}

bool xa_arch_clean_code(void) {
  for (size_t i = 0; i < RUNS; i++) clean(&runs[i]);
  return !has_failed;
}

/* These cores drop a page's translation on a broadcast from the one that changed it. None of them
 * takes an interrupt for that. */
bool xa_arch_interrupt_resynchronises(void) {
  return false;
}
