#include "sidecar/intake/timestamp.h"

#include <criterion/criterion.h>

static int64_t parsed(const char *text) {
  int64_t ns;
  return xa_timestamp_parse(text, &ns) ? ns : -1;
}

Test(timestamp, takes_any_decimals_and_offsets) {
  cr_expect_eq(parsed("1970-01-01T00:00:01Z"), 1000000000);
  cr_expect_eq(parsed("1970-01-01T00:00:00.25Z"), 250000000);
  cr_expect_eq(parsed("1970-01-01T00:00:00.123456789999Z"), 123456789);
  cr_expect_eq(parsed("1970-01-01T05:30:00+05:30"), 0);
  cr_expect_eq(parsed("2026-08-21T03:00:00-07:00"), INT64_C(1787306400000000000));
}

Test(timestamp, refuses_the_rest) {
  const char *const bad[] = {"",
                             "2026-08-21",
                             "2026-08-21T10:00:00",
                             "2026-08-21T10:00:00.Z",
                             "2026-13-01T00:00:00Z",
                             "2026-08-21T10:00:00Zx",
                             "1969-12-31T23:59:59Z",
                             "9999-01-01T00:00:00Z"};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    cr_expect_eq(parsed(bad[i]), -1, "%s", bad[i]);
}
