#include "exporter/fork/loader_lock.h"

#include <link.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"

#define LONGEST_WAIT XA_SECOND

static _Atomic(pthread_mutex_t *) list_lock;
static bool is_stuck, was_interrupted; /* Written only while the child has one thread. */

/* A program that names _r_debug itself has a copy, which the loader does not keep up to date. */
static bool debug_state_is_live;

static XA_THREAD_LOCAL bool another_was_loading; /* As this thread began to fork. */

struct probe {
  const pthread_mutex_t *mutex;
  unsigned depth;
};

static int is_one_deeper(struct dl_phdr_info *module, size_t size, void *argument) {
  (void)module;
  (void)size;
  const struct probe *probe = argument;
  return probe->mutex->__data.__count == probe->depth + 1 ? 1 : -1;
}

/* We hold it now, and a nested dl_iterate_phdr() takes it once more. */
static bool is_list_lock(const pthread_mutex_t *mutex, pid_t self) {
  return mutex->__data.__owner == self && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
         dl_iterate_phdr(is_one_deeper, &(struct probe){mutex, mutex->__data.__count}) == 1;
}

static int search_loader(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size;
  (void)unused;
  if (module->dlpi_addr != _r_debug.r_ldbase) return 0;
  const uintptr_t step = alignof(pthread_mutex_t);
  pid_t self = gettid();
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    uintptr_t start = module->dlpi_addr + segment->p_vaddr;
    uintptr_t last = start + segment->p_memsz - sizeof(pthread_mutex_t);
    for (uintptr_t at = (start + step - 1) / step * step; at <= last; at += step) {
      if (!is_list_lock((const pthread_mutex_t *)at, self)) continue;
      list_lock = (pthread_mutex_t *)at;
      return 1;
    }
  }
  return 0;
}

/* The lock that dlopen and dlclose hold throughout lies just before the list's. glibc frees it in
 * the child, but not the cache of library paths that its holder may just have unmapped. */
static void before_fork(void) {
  const pthread_mutex_t *mutex = list_lock;
  if (!mutex || mutex[-1].__data.__kind != PTHREAD_MUTEX_RECURSIVE) return;
  pid_t owner = __atomic_load_n(&mutex[-1].__data.__owner, __ATOMIC_RELAXED);
  another_was_loading = owner != 0 && owner != gettid();
}

static void after_fork_in_child(void) {
  const pthread_mutex_t *mutex = list_lock;
  is_stuck = mutex && mutex->__data.__lock != 0;
  was_interrupted |=
      is_stuck || another_was_loading || (debug_state_is_live && _r_debug.r_state != RT_CONSISTENT);
}

void xa_loader_lock_find(void) {
  static atomic_bool was_tried;
  if (atomic_exchange(&was_tried, true)) return;
  debug_state_is_live = _r_debug.r_state == RT_CONSISTENT;
  dl_iterate_phdr(search_loader, NULL);
  pthread_atfork(before_fork, NULL, after_fork_in_child);
}

static int run_work(struct dl_phdr_info *module, size_t size, void *work) {
  (void)size;
  (*(void (**)(unsigned long long))work)(module->dlpi_adds + module->dlpi_subs);
  return 1;
}

bool xa_loader_hold_still(void (*work)(unsigned long long changes)) {
  if (is_stuck) return false;
  pthread_mutex_t *mutex = list_lock;
  struct timespec deadline = xa_timespec(xa_unix_ns() + LONGEST_WAIT);
  if (mutex && pthread_mutex_timedlock(mutex, &deadline) != 0) return false;
  dl_iterate_phdr(run_work, (void *)&work);
  if (mutex) pthread_mutex_unlock(mutex);
  return true;
}

bool xa_loader_was_interrupted(void) {
  return was_interrupted;
}
