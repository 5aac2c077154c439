#include "agent/runtime/crew/loader_state.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdalign.h>
#include <unistd.h>

#include "agent/threads/next.h"

/* Only ever read. NULL if it was not found. */
static const pthread_mutex_t *list_lock;

/* A program that names _r_debug itself has a copy, which the loader does not keep up to date. */
static bool debug_state_is_live;

/* The lock has no name. It is the one among the loader's variables that a callback holds, and its
 * caller does not. */
struct search {
  const char *variables;
  size_t size;
  const pthread_mutex_t *held[4];
  size_t held_count;
};

static bool is_held_by(const pthread_mutex_t *mutex, pid_t thread) {
  return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) == thread &&
         mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE;
}

static int note_held_locks(struct dl_phdr_info *module, size_t size, void *argument) {
  (void)module, (void)size;
  struct search *search = argument;
  pid_t self = gettid();
  for (size_t at = 0; at + sizeof(pthread_mutex_t) <= search->size;
       at += alignof(pthread_mutex_t)) {
    const pthread_mutex_t *mutex = (const void *)(search->variables + at);
    if (is_held_by(mutex, self) && search->held_count < XA_LENGTH(search->held)) {
      search->held[search->held_count++] = mutex;
    }
  }
  return 1;
}

void xa_loader_state_prepare(void) {
  debug_state_is_live = _r_debug.r_state == RT_CONSISTENT;
  struct search search = {.variables = xa_global_symbol("_rtld_global")};
  Dl_info info;
  const ElfW(Sym) *symbol = NULL;
  if (!dladdr1(search.variables, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return;
  search.size = symbol->st_size;
  dl_iterate_phdr(note_held_locks, &search);
  for (size_t i = 0; i < search.held_count; i++) {
    if (!is_held_by(search.held[i], gettid())) list_lock = search.held[i];
  }
}

bool xa_loader_is_held(void) {
  return list_lock && __atomic_load_n(&list_lock->__data.__lock, __ATOMIC_RELAXED) != 0;
}

bool xa_loader_was_left_busy(void) {
  return xa_loader_is_held() || (debug_state_is_live && _r_debug.r_state != RT_CONSISTENT);
}
