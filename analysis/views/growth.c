/* Every program's heap grows while it warms up, so only the second half of the time can show a
 * leak, and both of its halves must share in the growth.
 *
 * A rate is the difference of two snapshots, not a fitted line. A leaked block stays sampled, so
 * the errors of successive snapshots add up as in a random walk, and the ends say all there is. */
#include "analysis/views/growth.h"

#include <math.h>
#include <stdbool.h>

#define NANOSECONDS_PER_MINUTE 6e10
#define SIGMAS_FOR_95_PERCENT 1.96

/* Stricter than the error bar, as hundreds of stacks are tested at once. Ten new samples pass. */
#define SIGMAS_FOR_A_VERDICT 3.0

struct span {
  double growth, minutes;
  double sigma; /* Of `growth`, if the span ends at the last point. */
};

/* A block that is in both snapshots cancels in their difference, and so does its variance. */
static struct span span_of(const struct xa_growth_point *from, const struct xa_growth_point *to) {
  double shared = fmin(from->surviving_variance, fmin(from->variance, to->variance));
  return (struct span){
      .growth = to->bytes - from->bytes,
      .minutes = (double)(to->time_ns - from->time_ns) / NANOSECONDS_PER_MINUTE,
      .sigma = sqrt(fmax(from->variance + to->variance - 2 * shared, 0)),
  };
}

static double rate_of(struct span span) {
  return span.growth / span.minutes;
}

static bool is_significant(struct span span) {
  return span.growth > SIGMAS_FOR_A_VERDICT * span.sigma;
}

/* Whether `part` has under half of its share of the growth of `whole`, beyond what chance gives. */
static bool lags(struct span part, struct span whole) {
  double share = part.minutes / whole.minutes;
  double expected = whole.growth * share;
  double sigma = whole.sigma * sqrt(share * (1 - share));
  return part.growth < expected / 2 && expected - part.growth > SIGMAS_FOR_95_PERCENT * sigma;
}

static bool ends_at_its_highest(const struct xa_growth_point *points, size_t middle, size_t last) {
  for (size_t i = 0; i <= middle; i++) {
    if (points[i].bytes >= points[last].bytes) return false;
  }
  return true;
}

/* The point in [low, high] that is halfway from the one before `low` to the last. Between two
 * points it leans to the earlier, so that a timer's jitter does not decide. */
static size_t halfway(const struct xa_growth_point *points, size_t low, size_t high, size_t last) {
  int64_t start_ns = points[low - 1].time_ns;
  int64_t wanted_ns = start_ns + (points[last].time_ns - start_ns) / 2;
  while (low < high &&
         (wanted_ns - points[low].time_ns) / 2 > points[low + 1].time_ns - wanted_ns) {
    low++;
  }
  return low;
}

static enum xa_trend trend_of(const struct xa_growth_point *points, size_t middle, size_t last) {
  size_t late = halfway(points, middle + 1, last - 1, last);
  struct span whole = span_of(&points[0], &points[last]);
  struct span recent = span_of(&points[middle], &points[last]);
  struct span latest = span_of(&points[late], &points[last]);
  bool has_slowed = recent.growth <= 0 || lags(latest, recent);
  if (is_significant(recent) && !has_slowed) {
    bool is_steady = !lags(span_of(&points[middle], &points[late]), recent) &&
                     ends_at_its_highest(points, middle, last);
    return is_steady ? XA_TREND_GROWING : XA_TREND_UNEVEN;
  }
  /* A leak follows the traffic, so a quiet night must not pass for a cache that is full. */
  if (is_significant(recent) && is_significant(latest) && rate_of(latest) >= rate_of(whole) / 10) {
    return XA_TREND_UNEVEN;
  }
  if (is_significant(whole) && (has_slowed || lags(recent, whole))) return XA_TREND_LEVELLED;
  return recent.growth > 0 && whole.growth > 0 ? XA_TREND_UNCERTAIN : XA_TREND_FLAT;
}

struct xa_growth xa_judge_growth(const struct xa_growth_point *points, size_t count) {
  if (count < XA_GROWTH_MIN_SNAPSHOTS) return (struct xa_growth){.trend = XA_TREND_UNKNOWN};
  size_t last = count - 1;
  size_t middle = halfway(points, 1, last - 2, last);
  enum xa_trend trend = trend_of(points, middle, last);

  /* The whole time gives a tighter figure, if the rate was the same all along. */
  struct span span = span_of(&points[middle], &points[last]);
  struct span whole = span_of(&points[0], &points[last]);
  if (trend == XA_TREND_GROWING &&
      fabs(rate_of(whole) - rate_of(span)) <= span.sigma / span.minutes) {
    span = whole;
  }
  return (struct xa_growth){
      .trend = trend,
      .bytes_per_minute = rate_of(span),
      .error_per_minute = SIGMAS_FOR_95_PERCENT * span.sigma / span.minutes,
  };
}

const char *xa_trend_name(enum xa_trend trend) {
  static const char *const names[] = {
      [XA_TREND_GROWING] = "growing",     [XA_TREND_UNEVEN] = "uneven",
      [XA_TREND_UNCERTAIN] = "uncertain", [XA_TREND_LEVELLED] = "levelled off",
      [XA_TREND_FLAT] = "flat",           [XA_TREND_UNKNOWN] = "unknown",
  };
  return names[trend];
}
