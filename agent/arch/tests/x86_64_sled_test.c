/* Switches hand-made sleds, at every alignment, while threads run them. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/arch/arch.h"
#include "agent/sleds/cores.h"

#define ENTRY_SLED "\xeb\x09\x66\x0f\x1f\x84\x00\x00\x02\x00\x00"
#define EXIT_SLED "\xc3\x2e\x66\x0f\x1f\x84\x00\x00\x02\x00\x00"

/* long successor(long n) */
static const char CODE[] = ENTRY_SLED "\x48\x8d\x47\x01\x90" EXIT_SLED;

enum { EXIT_AT = 16, PAGE = 4096, CACHE_LINE = 64, FUNCTIONS = 8, THREADS = 2, COUNTER = 300 };

static struct xa_sled_site entries[FUNCTIONS], exits[FUNCTIONS];
static struct xa_sled_setting entry_settings[FUNCTIONS], exit_settings[FUNCTIONS];

static _Thread_local uint64_t entered, exited;
static _Atomic uint64_t made, seen, wrong;
static atomic_bool is_over;

/* The function keeps nothing in vector registers, so these may be ordinary C. */
void xa_hook_enter(xa_event event, uintptr_t sp, uintptr_t first_argument) {
  (void)sp, (void)first_argument;
  entered += XA_EVENT_KIND(event) == XA_SLED_ENTRY;
}

void xa_hook_exit(xa_event event, uintptr_t sp) {
  (void)sp;
  exited += XA_EVENT_KIND(event) == XA_SLED_EXIT;
}

void xa_hook_custom_event(void *data, uintptr_t size) {
  (void)data, (void)size;
}

void xa_hook_typed_event(uintptr_t type, const void *data, uintptr_t size) {
  (void)type, (void)data, (void)size;
}

/* The functions begin 48, 50 and so on to 62 bytes into a cache line. */
static void build(void) {
  void *pages =
      mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cr_assert(pages != MAP_FAILED && xa_cores_can_resynchronise());
  uintptr_t area = (uintptr_t)pages + PAGE;
  xa_arch_write_area_header(area);
  for (uint32_t i = 0; i < FUNCTIONS; i++) {
    uintptr_t start = (uintptr_t)pages + 2 * CACHE_LINE * i + 48 + 2 * i;
    uintptr_t stubs = area + 2 * CACHE_LINE * (i + 1);
    memcpy((void *)start, CODE, sizeof CODE - 1);
    exits[i] = entries[i] = (struct xa_sled_site){.address = start,
                                                  .function = i + 1,
                                                  .area = area,
                                                  .hook_stub = stubs,
                                                  .count_stub = stubs + 2 * XA_ARCH_HOOK_STUB_SIZE};
    exits[i].address += EXIT_AT;
    exits[i].kind = XA_SLED_EXIT;
    exits[i].hook_stub += XA_ARCH_HOOK_STUB_SIZE;
    xa_arch_write_hook_stub(&entries[i]);
    xa_arch_write_hook_stub(&exits[i]);
    xa_arch_write_count_stub(&entries[i], COUNTER);
  }
}

TestSuite(sled, .init = build);

static void switch_sled(const struct xa_sled_site *site, struct xa_sled_setting *setting,
                        struct xa_sled_setting to) {
  if (to.action == XA_SLED_COUNT_INLINE && !xa_arch_can_count_inline(site->address)) return;
  if (memcmp(setting, &to, sizeof to) == 0) return;
  wrong += !xa_arch_sled_holds(site, *setting);
  for (int step = 0; step < XA_ARCH_SWITCH_STEPS; step++) {
    if (xa_arch_switch_sled(site, *setting, to, step)) xa_cores_resynchronise();
  }
  wrong += !xa_arch_sled_holds(site, to) || xa_arch_sled_holds(site, (struct xa_sled_setting){0});
  *setting = to;
}

static void switch_all(struct xa_sled_setting to) {
  struct xa_sled_setting to_exit = {to.action == XA_SLED_HOOK ? XA_SLED_HOOK : XA_SLED_OFF, 0};
  for (size_t i = 0; i < FUNCTIONS; i++) {
    switch_sled(&entries[i], &entry_settings[i], to);
    switch_sled(&exits[i], &exit_settings[i], to_exit);
  }
}

__attribute__((no_sanitize("function"))) static void call_all(void) {
  for (long i = 0; i < FUNCTIONS; i++) {
    if (((long (*)(long))entries[i].address)(i) != i + 1) wrong++;
  }
}

/* Without a page of counters, the count stub goes on to the hook. */
static void *run(void *has_page) {
  xa_counter page[XA_COUNTERS_PER_PAGE] = {0};
  _Atomic(xa_counter *) pages[XA_COUNTER_PAGES] = {[COUNTER / XA_COUNTERS_PER_PAGE] = page};
  if (has_page) xa_counter_pages = pages;
  while (!is_over) {
    for (int i = 0; i < 100; i++) call_all();
    made += 100 * FUNCTIONS;
  }
  xa_counter_pages = xa_no_counter_pages;
  seen += entered + page[COUNTER % XA_COUNTERS_PER_PAGE] + xa_inline_counters[0] +
          xa_inline_counters[XA_INLINE_SLOTS - 1];
  return NULL;
}

/* All but the last count the call. */
static const struct xa_sled_setting SETTINGS[] = {
    {XA_SLED_HOOK, 0},         {XA_SLED_COUNT_BY_STUB, 0},
    {XA_SLED_COUNT_INLINE, 0}, {XA_SLED_COUNT_INLINE, XA_INLINE_SLOTS - 1},
    {XA_SLED_OFF, 0},
};

static void stress(size_t settings) {
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    cr_assert_eq(pthread_create(&threads[i], NULL, run, i ? threads : NULL), 0);
  }
  for (size_t turn = 0; turn < 8 * settings * settings; turn++) {
    while (turn % 100 == 0 && made < 1000 * turn + 1) sched_yield();
    switch_all(SETTINGS[turn % settings]);
    switch_all(SETTINGS[turn / settings % settings]);
  }
  is_over = true;
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  cr_expect_eq(wrong, 0);
}

Test(sled, no_call_is_lost_between_any_two_ways_of_counting) {
  switch_all(SETTINGS[0]);
  stress(XA_LENGTH(SETTINGS) - 1);
  cr_expect_eq(seen, made);
}

Test(sled, runs_through_every_transition_from_untouched_on) {
  stress(XA_LENGTH(SETTINGS));
  cr_expect_leq(seen, made);
}

Test(sled, fires_only_when_hooked) {
  const enum xa_sled_action actions[] = {XA_SLED_OFF, XA_SLED_HOOK, XA_SLED_OFF};
  for (size_t i = 0; i < XA_LENGTH(actions); i++) {
    switch_all((struct xa_sled_setting){actions[i], 0});
    call_all();
  }
  cr_expect(entered == FUNCTIONS && exited == FUNCTIONS && wrong == 0);
}

/* Scans a copy of exactly this size, so that ASan sees a read beyond it. */
static struct xa_code_traits scan(const char *code, size_t size) {
  char *copy = memcpy(malloc(size), code, size);
  struct xa_code_traits traits = xa_arch_scan((uintptr_t)copy, size);
  free(copy);
  return traits;
}

#define SCAN(body) scan(ENTRY_SLED body, sizeof(ENTRY_SLED body) - 1)
#define DEC "\xff\x0f"

Test(scan, finds_each_kind_of_branch_to_the_sled) {
  cr_expect(SCAN(DEC "\x7f\xf1" EXIT_SLED).loops_to_entry);
  cr_expect(SCAN(DEC "\x7f\xf0" EXIT_SLED).loops_to_entry, "to the NOP before the sled");
  cr_expect(SCAN(DEC "\xeb\xf1").loops_to_entry, "as the last instruction");
  cr_expect(SCAN(DEC "\xe9\xee\xff\xff\xff").loops_to_entry);
  cr_expect(SCAN(DEC "\x0f\x8f\xed\xff\xff\xff").loops_to_entry);
  cr_expect_not(SCAN(DEC "\x7f\xf1" EXIT_SLED).calls_out);
  cr_expect(SCAN(DEC "\x7f\xf1\x50\xff\xd6\x58" EXIT_SLED).calls_out);
}

Test(scan, passes_over_other_loops_and_tail_calls) {
  cr_expect_not(SCAN(DEC "\x7f\xfc" EXIT_SLED).loops_to_entry);
  cr_expect_not(SCAN("\x55\x90\x7f\xf1" EXIT_SLED).loops_to_entry, "after a prologue");
  cr_expect_not(SCAN(DEC ENTRY_SLED "\xeb\xe6").loops_to_entry, "a tail call of itself");
  cr_expect_not(SCAN(DEC "\x0f\x8f").loops_to_entry);
}
