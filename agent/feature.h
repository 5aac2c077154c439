/* A feature is one source of samples: calls, the heap or CPU time. The runtime drives them all
 * through this table and knows nothing else of them. Only `start` is required; the other hooks run
 * only if it returned true. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct xa_settings;
struct xa_window;

struct xa_feature {
  /* Once, before the agent's threads exist. False if the feature is off. The settings last. */
  bool (*start)(const struct xa_settings *settings);

  /* On the exporter's thread, for each window: all features declare their sample types, then all
   * add their samples and health. Host threads keep running. */
  void (*declare)(struct xa_window *window);
  void (*collect)(struct xa_window *window);

  /* On the governor's thread, each time it wakes, which is at least once a second. Must not open
   * files or wait for the network. Returns when it next wants to run, or XA_NEVER. */
  int64_t (*tend)(int64_t monotonic_ns);

  /* On a host thread: as it starts or is first seen, and in its last round of destructors.
   * `thread_start` may run in a signal handler. */
  void (*thread_start)(void);
  void (*thread_end)(void);

  /* On a host thread, just after its labels changed. */
  void (*labels_changed)(void);

  /* On a host thread; calls do not overlap. While paused, nothing new is recorded. */
  void (*set_paused)(bool paused);

  /* On a host thread, when the agent's threads cannot run in this process: nothing will be tended
   * or collected, so stop costing the host anything. */
  void (*halt)(void);

  /* On the forking thread. `collect` may be running at the fork: in the child it just vanishes.
   * The child's agent threads start after `after_fork_in_child`. */
  void (*before_fork)(void);
  void (*after_fork_in_parent)(void);
  void (*after_fork_in_child)(void);
};
