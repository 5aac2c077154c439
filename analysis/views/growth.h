/* Judges one stack's live bytes over time. docs/finding-a-leak.md gives the rules to users. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Fewer cannot tell steady growth from a step. */
enum { XA_GROWTH_MIN_SNAPSHOTS = 4 };

/* In the order of their rank. */
enum xa_trend {
  XA_TREND_GROWING,   /* Steadily, to the end, and by more than sampling explains. */
  XA_TREND_UNEVEN,    /* In a step, slowing, or back to a height that it had before. */
  XA_TREND_UNCERTAIN, /* It rose, but sampling could explain that. */
  XA_TREND_LEVELLED,  /* It grew, and then stopped. */
  XA_TREND_FLAT,      /* Or shrinking. */
  XA_TREND_UNKNOWN,   /* Too few snapshots. */
};

struct xa_growth_point {
  int64_t time_ns;
  double bytes, variance;
  double surviving_variance; /* The part of `variance` from blocks known to be in the last point. */
};

struct xa_growth {
  enum xa_trend trend;
  double bytes_per_minute;
  double error_per_minute; /* Half of the 95% interval. */
};

/* Times must rise strictly. */
struct xa_growth xa_judge_growth(const struct xa_growth_point *points, size_t count);

const char *xa_trend_name(enum xa_trend trend);
