/* The agent's two threads as one: when they start, step aside and finish.
 * Context: a host thread, inside the guard. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "settings/settings.h"

/* Before the features start. `after_load` is as for xa_uploader_new(). False without memory. */
bool xa_crew_prepare(const struct xa_settings *settings, void (*after_load)(void));

/* Starts the threads, unless PROFILING_START_DELAY holds them back. */
void xa_crew_start(void);

/* False where the agent is off, and in a child that came without the fork handlers, by vfork or
 * clone: it has our memory, but not our threads. Nothing below may be called there. */
bool xa_crew_is_here(void);

/* The id of one of the threads; 0 if there is none. */
pid_t xa_crew_thread_id(void);

/* Between these two the agent has no thread. The new ones inherit the caller's namespaces and
 * credentials. */
void xa_crew_step_aside(void);
void xa_crew_come_back(void);

/* As xray_agent_flush(). */
int xa_crew_flush(void);

/* Sends a window while its files can still be opened: those with the symbols, and libcurl. Does not
 * wait for the network. */
void xa_crew_prepare_for_new_root(void);

/* Sends the last window. Returns within two seconds. */
void xa_crew_finish(void);

void xa_crew_before_fork(void);
void xa_crew_after_fork_in_parent(void);

/* The first makes our state the child's own. The second starts its threads. */
void xa_crew_after_fork_in_child(void);
void xa_crew_start_in_child(void);
