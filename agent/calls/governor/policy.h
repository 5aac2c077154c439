/* Chooses which functions to time, given how often each is called. Pure arithmetic: the governor
 * feeds it and carries out what it decides.
 *
 * Timing draws on a balance that refills at the budget's rate and holds half a second's
 * worth, so a burst that is cheap on average changes nothing. When the balance runs out, the
 * hottest functions are counted instead until the rest fit in half of the budget. A counted
 * function is timed again when it fits in that half too: the gap keeps it from flapping. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A function that has been seen to run. */
struct xa_watch {
  uint32_t function;
  bool is_timed;
  bool is_favoured;   /* It is the last to be demoted, and the first to be restored. */
  bool stays_counted; /* Its timed cost cannot be told from its count. */
  uint8_t demotions;  /* In a row; each doubles the wait before it is timed again. */
  int64_t changed_at_ns;
  double heat;   /* While timed: its recent calls, which each look halves. */
  double cooled; /* While timed: the calls that have left `heat`. */
  double calls;  /* While counted: its calls since the last review. */
};

/* The lowest rank comes first. */
typedef double xa_watch_rank(const struct xa_watch *watch);
void xa_watches_sort(struct xa_watch **watches, size_t count, xa_watch_rank *rank);

struct xa_policy {
  double calls_per_ns; /* The budget. */
  double balance;      /* In calls. */
  double span_ns;      /* The time that the heats stand for. */
  double least_evidence;
  int strikes; /* Looks in a row that ended over the budget. */
};

void xa_policy_init(struct xa_policy *policy, double calls_per_ns, double calls_per_sample);

/* Begins a look, after `calls` were timed in `elapsed_ns` and added to the heats. True if the
 * balance has run out. */
bool xa_policy_spend(struct xa_policy *policy, double calls, double elapsed_ns);

/* Ends a look. */
void xa_policy_cool(struct xa_policy *policy, struct xa_watch **watches, size_t count);

/* How many more calls may be timed before the next look. */
double xa_policy_allowance(const struct xa_policy *policy);

/* Each reorders `watches`, and changes `is_timed` in those that are to switch. */
void xa_policy_demote(struct xa_policy *policy, struct xa_watch **watches, size_t count,
                      int64_t now_ns);
void xa_policy_restore(const struct xa_policy *policy, struct xa_watch **watches, size_t count,
                       int64_t now_ns, double reviewed_ns);
