#include "exporter/backends/utc.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/clock.h"

enum { DAY = 86400, FIRST_YEAR = 1970 };

static int days_in_month(int year, int month) {
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return days[month] + (month == 1 && leap);
}

void xa_format_utc(int64_t unix_ns, char text[XA_UTC_SIZE]) {
  if (unix_ns < 0) unix_ns = 0;
  int second = (int)(unix_ns / XA_SECOND % DAY);
  int day = (int)(unix_ns / XA_SECOND / DAY);
  int year = FIRST_YEAR;
  int month = 0;
  while (day >= days_in_month(year, month)) {
    day -= days_in_month(year, month);
    month = (month + 1) % 12;
    year += month == 0;
  }
  (void)snprintf(text, XA_UTC_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%09dZ", year, month + 1, day + 1,
                 second / 3600, second / 60 % 60, second % 60, (int)(unix_ns % XA_SECOND));
}
