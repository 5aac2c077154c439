/* Tells the features when host threads start and end. pthread_create and thrd_create are wrapped
 * for this; a thread that came by another way is adopted when a feature first meets it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Runs the `thread_start` hooks on this thread unless they have run, and arranges for `thread_end`.
 * False on the agent's threads, before the agent has started, and after `thread_end`.
 * For a thread that is adopted after its destructors, `thread_end` never comes.
 * Context: any. No lock, no malloc, errno kept. */
bool xa_threads_adopt(void);

/* The size of stack that the calling thread was created with; 0 if that is not known, as on the
 * main thread. Context: any, from the `thread_start` hooks on. */
size_t xa_thread_stack_size(void);

/* A host thread's id and current name, readable from any thread, also after it has ended.
 * Context, for all four functions: any. No lock, no malloc, errno kept. NULL is a valid record. */
struct xa_thread;

#define XA_THREAD_NAME_SIZE 16

/* This thread's record, which lasts until it is released. It exists from the `thread_start` hooks
 * to the `thread_end` hooks, unless memory has run out. */
struct xa_thread *xa_thread_hold(void);
void xa_thread_release(struct xa_thread *thread);

/* 0 for NULL. In a forked child, the surviving thread's record has its new id. */
pid_t xa_thread_id(const struct xa_thread *thread);

/* Returns `name`, which is "[unknown]" for NULL. */
const char *xa_thread_name(const struct xa_thread *thread, char name[XA_THREAD_NAME_SIZE]);
