/* The runtime's side of thread tracking: whose a thread is, and how many are the host's. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "agent/threads/threads.h"

/* `on_end` will run on each host thread after the `thread_end` hooks. False if the process has no
 * thread-specific key left. */
bool xa_threads_prepare(void (*on_end)(void));

/* Begins to track threads, with the caller. The list of features must be complete. */
void xa_threads_start(void);
bool xa_threads_are_tracked(void);

/* Counts a thread that is about to be created, or with -1 one that could not be. */
void xa_threads_expect(int count);

/* Adopts an expected thread, before it runs the host's code. It takes over `record`. */
void xa_threads_adopt_new(struct xa_thread *record);

/* Makes the calling thread the agent's, and puts it inside the guard, for life. The threads that
 * it creates, such as libcurl's resolver, are the agent's too. */
void xa_threads_enlist(void);
bool xa_threads_is_agent(void);

/* Makes an agent's thread an ordinary one, that has not been adopted yet. */
void xa_threads_discharge(void);

/* Whether the host has no other thread, or no newer one, that we know of. */
bool xa_threads_caller_is_alone(void);
bool xa_threads_caller_is_newest(void);

#define XA_THREADS_UNKNOWN INT_MAX

/* How many threads the host has, or XA_THREADS_UNKNOWN. Never too few, and too many only for the
 * moment that a thread of ours takes to start or end. */
int xa_threads_count_host(void);

/* Whether the host has a thread that has not been adopted, such as glibc's for SIGEV_THREAD. Also
 * true for the moment that any thread takes to start or end, and where threads cannot be counted.
 */
bool xa_threads_has_strangers(void);

/* How many threads the agent has. */
int xa_threads_count_agent(void);

/* Before the features' own hooks, and after them. No thread is adopted until the second. */
void xa_threads_after_fork_in_child(void);
void xa_threads_resume_in_child(void);
