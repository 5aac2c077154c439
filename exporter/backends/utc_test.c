#include "exporter/backends/utc.h"

#include <criterion/criterion.h>

#include "base/clock.h"

Test(utc, agrees_with_libc) {
  for (time_t second = 0; second < INT64_MAX / XA_SECOND; second += 1000003) {
    struct tm parts;
    char expected[XA_UTC_SIZE];
    char text[XA_UTC_SIZE];
    strftime(expected, sizeof expected, "%FT%T.000000042Z", gmtime_r(&second, &parts));
    xa_format_utc((second * XA_SECOND) + 42, text);
    cr_assert_str_eq(text, expected);
  }
}
