/* The pool of thread records. Context: any. No lock, no malloc. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "agent/threads/threads.h"

/* What a new thread is to run: one of the two functions. */
struct xa_thread_task {
  void *(*posix)(void *);
  int (*c11)(void *);
  void *argument;
  size_t stack_size;
};

struct xa_thread {
  _Atomic uint32_t holders; /* 0 while the record is free. */
  _Atomic pid_t id;
  _Atomic pthread_t handle;      /* 0 unless the thread runs. */
  _Atomic uint32_t name_version; /* Odd while the name is being written. */
  _Atomic uint32_t name[XA_THREAD_NAME_SIZE / sizeof(uint32_t)];
  struct xa_thread_task task; /* From pthread_create to the thread. */
};

/* A blank record with one holder; NULL if memory has run out. */
struct xa_thread *xa_records_claim(void);

/* Makes `thread` the calling thread's record, and gives it its id and name. */
void xa_records_bind(struct xa_thread *thread);

/* Takes the calling thread's last name, and lets go of its record. */
void xa_records_unbind(void);

void xa_records_rename(pthread_t handle, const char *name);

/* How many running threads have an id of at most `id`. */
int xa_records_count_up_to(pid_t id);

/* Lets go of the records of the threads that did not survive. */
void xa_records_after_fork_in_child(void);
