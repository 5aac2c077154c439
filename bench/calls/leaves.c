/* One function, or a thousand with -DTHOUSAND. */
#include "bench/calls/leaves.h"

#define LEAF(digits)                                                                     \
  static unsigned leaf##digits(unsigned value) {                                         \
    return value + 1##digits;                                                            \
  }                                                                                      \
  __attribute__((used, retain, section("leaves"))) static leaf_function *entry##digits = \
      leaf##digits;

/* clang-format off */
#define TEN(d) LEAF(d##0) LEAF(d##1) LEAF(d##2) LEAF(d##3) LEAF(d##4) \
               LEAF(d##5) LEAF(d##6) LEAF(d##7) LEAF(d##8) LEAF(d##9)
#define HUNDRED(d) TEN(d##0) TEN(d##1) TEN(d##2) TEN(d##3) TEN(d##4) \
                   TEN(d##5) TEN(d##6) TEN(d##7) TEN(d##8) TEN(d##9)

#ifdef THOUSAND
HUNDRED(0) HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4)
HUNDRED(5) HUNDRED(6) HUNDRED(7) HUNDRED(8) HUNDRED(9)
#else
LEAF(0)
#endif
