/* What each action on a flame graph of 50,000 stacks costs, in headless Chromium. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "tests/web/support/browser.h"
#include "tests/web/support/devtools.h"
#include "tests/web/support/shop.h"

enum { STACKS = 50000, FUNCTIONS = 10000, LEAST_DEPTH = 10, MOST_DEPTH = 30, MOST_OWN_FRAMES = 8 };
enum { MOST_TYPES = 16 };

static uint32_t below(uint32_t limit) {
  static uint64_t draws;
  return (uint32_t)(xa_hash_mix(1, ++draws) % limit);
}

static void add_functions(struct xa_profile *profile) {
  for (int i = 0; i < FUNCTIONS; i++) {
    const char *name = xt_format("shop::Part%d<std::string>::step_%d(Item const&)", i / 20, i);
    struct xa_function function = {.name = xa_profile_intern(profile, name)};
    struct xa_line line = {.function = xa_profile_add_function(profile, &function)};
    cr_assert_eq(xa_profile_add_location(profile, 0, 0, &line, 1), (uint32_t)i + 1);
  }
}

/* Each stack branches off an earlier one. A later version changes the values, not the stacks. */
static struct xa_profile *large_window(int version) {
  static struct stack {
    uint32_t frames[MOST_DEPTH]; /* The root is last. */
    uint32_t depth;
  } stacks[STACKS];
  struct xa_profile *profile = xt_blank_window(version, 0);
  add_functions(profile);
  for (uint32_t i = 0; i < STACKS; i++) {
    struct stack *stack = &stacks[i];
    if (version == 1) {
      if (i > 0) *stack = stacks[below(i)];
      uint32_t shared = XA_MIN(stack->depth, MOST_DEPTH - 1U);
      shared -= below(XA_MIN(shared, (uint32_t)MOST_OWN_FRAMES) + 1);
      stack->depth = shared + 1 + below(MOST_OWN_FRAMES);
      stack->depth = XA_MIN(XA_MAX(stack->depth, (uint32_t)LEAST_DEPTH), (uint32_t)MOST_DEPTH);
      for (uint32_t j = shared; j < stack->depth; j++)
        stack->frames[MOST_DEPTH - 1 - j] = 1 + below(FUNCTIONS);
    }
    int64_t values[MOST_TYPES] = {0};
    values[xa_profile_find_type(profile, XA_TYPE_WALL_TIME)] =
        100 * XA_MILLISECOND / (1 + below(1000));
    xa_profile_add_sample(
        profile, &(struct xa_sample){.locations = &stack->frames[MOST_DEPTH - stack->depth],
                                     .location_count = stack->depth,
                                     .values = values});
  }
  return profile;
}

/* The CPU time of the page's main thread, which other work on the machine does not add to. */
static double busy_ms(void) {
  json_t *metrics = json_object_get(xt_devtools("Performance.getMetrics", "{}"), "metrics");
  for (size_t i = 0; i < json_array_size(metrics); i++) {
    const char *name;
    double seconds;
    cr_assert_eq(
        json_unpack(json_array_get(metrics, i), "{ss sF}", "name", &name, "value", &seconds), 0);
    if (strcmp(name, "TaskDuration") == 0) return 1000 * seconds;
  }
  cr_assert_fail("the browser reports no TaskDuration");
  return 0;
}

static struct {
  int64_t at_ns;
  double busy_ms;
} start;

static void begin(void) {
  start.busy_ms = busy_ms();
  start.at_ns = xa_monotonic_ns();
}

static void report(const char *action) {
  double elapsed_ms = (double)(xa_monotonic_ns() - start.at_ns) / XA_MILLISECOND;
  double cpu_ms = busy_ms() - start.busy_ms;
  printf("%-22s %10.0f %12.1f\n", action, elapsed_ms, cpu_ms);
  begin();
}

Test(flame, fifty_thousand_stacks) {
  struct xt_sidecar *server = xt_serve();
  xt_upload_profile(server, large_window(1));
  xt_upload_profile(server, large_window(2));
  xt_visit(server->url, "view=slow&version=2");
  xt_devtools("Performance.enable", "{ss}", "timeDomain", "threadTicks");

  printf("%-22s %10s %12s\n", "action", "elapsed ms", "page CPU ms");
  begin();
  xt_click("nav a[href*=flame]");
  report("open");
  /* What each frame of a zoom's animation does. */
  xt_js(
      "(async () => { for (let i = 0; i < 100; i++) { dispatchEvent(new Event('themechange')); "
      "await new Promise(requestAnimationFrame); } })()");
  report("paint 100 times");
  for (int i = 0; i < 100; i++) xt_point((struct xt_spot){"canvas", i / 100.0, 75});
  report("point at 100 places");
  xt_click_spot((struct xt_spot){"canvas", 0.02, 250});
  xt_sleep_ms(300);
  report("zoom in");
  xt_press("Escape");
  xt_sleep_ms(300);
  report("zoom out");
  xt_press("/");
  xt_type("step_12");
  report("search");
  xt_click("#invert");
  report("invert");
  xt_click("#invert");
  begin();
  xt_choose("compare", "version 1");
  report("compare two versions");

  json_t *tree = json_object_get(xt_get_json(server, "/api/views/tree?version=2"), "view");
  printf("%d stacks, %zu frames\n", STACKS, json_array_size(json_object_get(tree, "parent")));
  xt_expect_no_complaints();
}
