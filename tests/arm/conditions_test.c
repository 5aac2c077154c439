#include "tests/arm/common.h"

/* Of the 16 values of the flags, how many fail each condition. */
static const struct {
  const char *name;
  int failures;
} CONDITIONS[] = {{"eq", 8}, {"ne", 8},  {"cs", 8}, {"cc", 8}, {"mi", 8}, {"pl", 8},  {"vs", 8},
                  {"vc", 8}, {"hi", 12}, {"ls", 4}, {"ge", 8}, {"lt", 8}, {"gt", 12}, {"le", 4}};

static const char *const WAYS[] = {"pop", "lone_pop", "pop_past_constants", "bx", "tail_call"};

/* After a false exit, `stayed` would be found under main. After a missed one, or one at the wrong
 * stack pointer, a latency would be missing. */
Test(conditions, a_function_exits_only_when_it_does) {
  for (const char *const *build = XT_LIST("", "_far"); *build; build++) {
    struct xt_profiles *profiles =
        xt_profiles(xt_run(program("conditions", *build), .env = XT_LIST(ALL_TIMED)));
    for (size_t way = 0; way < XA_LENGTH(WAYS); way++) {
      for (size_t i = 0; i < XA_LENGTH(CONDITIONS); i++) {
        const char *name = xt_format("leaves_by_%s_if_%s", WAYS[way], CONDITIONS[i].name);
        xt_expect_sum(profiles, 16, "latency-samples", .function = name);
        xt_expect_sum(profiles, CONDITIONS[i].failures, "calls",
                      .stack = xt_format("main;%s;stayed", name));
      }
    }
  }
}
