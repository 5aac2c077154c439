/* The libc functions that create and name threads. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <threads.h>

#include "agent/guard.h"
#include "agent/services.h"
#include "agent/threads/lifecycle.h"
#include "agent/threads/next.h"
#include "agent/threads/records.h"

XA_DECLARE_NEXT(pthread_create)
XA_DECLARE_NEXT(thrd_create)
XA_DECLARE_NEXT(pthread_setname_np)
XA_DECLARE_NEXT(prctl)

/* The tail calls keep these functions out of the host's stacks. */
static void *begin_posix_thread(void *record) {
  struct xa_thread_task task = ((struct xa_thread *)record)->task;
  xa_threads_adopt_new(record);
  __attribute__((musttail)) return task.posix(task.argument);
}

static int begin_c11_thread(void *record) {
  struct xa_thread_task task = ((struct xa_thread *)record)->task;
  xa_threads_adopt_new(record);
  __attribute__((musttail)) return task.c11(task.argument);
}

static void *begin_agent_thread(void *record) {
  struct xa_thread_task task = ((struct xa_thread *)record)->task;
  xa_thread_release(record);
  xa_threads_enlist();
  return task.posix(task.argument);
}

/* Attributes that set no size report the default. */
static size_t stack_size_of(const pthread_attr_t *attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  size_t size = 0;
  pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
  pthread_attr_destroy(&defaults);
  return size;
}

/* NULL if the thread is to start unseen. It can still be adopted later. */
static struct xa_thread *record_for(const pthread_attr_t *attributes, struct xa_thread_task task) {
  if (!xa_threads_are_tracked()) return NULL;
  if (xa_guard_is_held() && !xa_threads_is_agent()) return NULL;
  task.stack_size = stack_size_of(attributes);
  struct xa_thread *record = xa_records_claim();
  if (!record) return NULL;
  record->task = task;
  if (!xa_threads_is_agent()) xa_threads_expect(1);
  return record;
}

static void abandon(struct xa_thread *record) {
  xa_thread_release(record);
  if (!xa_threads_is_agent()) xa_threads_expect(-1);
}

XA_WRAPPER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*run)(void *), void *argument) {
  if (!xa_guard_is_held()) xa_runtime_host_creates_thread();
  struct xa_thread *record =
      record_for(attributes, (struct xa_thread_task){.posix = run, .argument = argument});
  if (!record) return XA_NEXT(pthread_create)(thread, attributes, run, argument);
  int error = XA_NEXT(pthread_create)(
      thread, attributes, xa_threads_is_agent() ? begin_agent_thread : begin_posix_thread, record);
  if (error) abandon(record);
  return error;
}

XA_WRAPPER int thrd_create(thrd_t *thread, thrd_start_t run, void *argument) {
  if (xa_guard_is_held()) return XA_NEXT(thrd_create)(thread, run, argument);
  xa_runtime_host_creates_thread();
  struct xa_thread *record =
      record_for(NULL, (struct xa_thread_task){.c11 = run, .argument = argument});
  if (!record) return XA_NEXT(thrd_create)(thread, run, argument);
  int result = XA_NEXT(thrd_create)(thread, begin_c11_thread, record);
  if (result != thrd_success) abandon(record);
  return result;
}

XA_WRAPPER int pthread_setname_np(pthread_t thread, const char *name) {
  int error = XA_NEXT(pthread_setname_np)(thread, name);
  if (!error) xa_records_rename(thread, name);
  return error;
}

/* Like libc, this passes on four arguments however many were given. */
XA_WRAPPER int prctl(int option, ...) {
  va_list list;
  va_start(list, option);
  void *arguments[4];
  for (size_t i = 0; i < XA_LENGTH(arguments); i++) arguments[i] = va_arg(list, void *);
  va_end(list);
  int result = XA_NEXT(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
  if (option == PR_SET_NAME && result == 0) xa_records_rename(pthread_self(), arguments[0]);
  return result;
}
