/* Records lie in chunks that are never unmapped, so any thread may look through them at any time.
 */
#include "agent/threads/records.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/memory.h"

enum { CHUNK_SIZE = 64 * 1024, NAME_WORDS = XA_THREAD_NAME_SIZE / sizeof(uint32_t) };

/* A name's writer may be the very code that a signal handler interrupted, so no wait is endless. */
enum { PATIENCE = 100 };

struct chunk {
  _Atomic(struct chunk *) next;
  _Atomic size_t reach; /* No record from here on has been used. */
  struct xa_thread records[CHUNK_SIZE / sizeof(struct xa_thread) - 1];
};

static _Atomic(struct chunk *) first_chunk;
static XA_THREAD_LOCAL struct xa_thread *own_record;

static struct chunk *follow_or_grow(_Atomic(struct chunk *) *link) {
  struct chunk *chunk = atomic_load(link);
  if (chunk) return chunk;
  struct chunk *fresh = xa_map(CHUNK_SIZE);
  if (!fresh || atomic_compare_exchange_strong(link, &chunk, fresh)) return fresh;
  xa_unmap(fresh, CHUNK_SIZE);
  return chunk;
}

static struct xa_thread *claim_in(struct chunk *chunk) {
  for (size_t i = 0; i < XA_LENGTH(chunk->records); i++) {
    struct xa_thread *thread = &chunk->records[i];
    uint32_t none = 0;
    if (atomic_load_explicit(&thread->holders, memory_order_relaxed) != 0 ||
        !atomic_compare_exchange_strong(&thread->holders, &none, 1)) {
      continue;
    }
    size_t reach = atomic_load(&chunk->reach);
    while (reach <= i && !atomic_compare_exchange_weak(&chunk->reach, &reach, i + 1)) continue;
    atomic_store(&thread->name_version, 0);
    thread->task = (struct xa_thread_task){0};
    return thread;
  }
  return NULL;
}

struct xa_thread *xa_records_claim(void) {
  for (struct chunk *chunk = follow_or_grow(&first_chunk); chunk;
       chunk = follow_or_grow(&chunk->next)) {
    struct xa_thread *thread = claim_in(chunk);
    if (thread) return thread;
  }
  return NULL;
}

/* False if the name is no longer at `version`. */
static bool replace_name(struct xa_thread *thread, uint32_t version, const char *name) {
  if (version % 2 != 0 ||
      !atomic_compare_exchange_strong(&thread->name_version, &version, version + 1)) {
    return false;
  }
  uint32_t words[NAME_WORDS] = {0};
  memcpy(words, name, strnlen(name, XA_THREAD_NAME_SIZE - 1));
  for (size_t i = 0; i < NAME_WORDS; i++) atomic_store(&thread->name[i], words[i]);
  atomic_store(&thread->name_version, version + 2);
  return true;
}

/* Gives way to a rename that comes meanwhile, which is newer. */
static void take_name_from_kernel(struct xa_thread *thread) {
  uint32_t version = atomic_load(&thread->name_version);
  char name[XA_THREAD_NAME_SIZE] = "";
  syscall(SYS_prctl, PR_GET_NAME, name, 0, 0, 0);
  replace_name(thread, version, name);
}

void xa_records_bind(struct xa_thread *thread) {
  own_record = thread;
  if (!thread) return;
  atomic_store(&thread->id, gettid());
  /* The handle first: a rename that does not find it has already reached the kernel. */
  atomic_store(&thread->handle, pthread_self());
  take_name_from_kernel(thread);
}

static void retire(struct xa_thread *thread) {
  atomic_store(&thread->handle, 0);
  xa_thread_release(thread);
}

void xa_records_unbind(void) {
  struct xa_thread *thread = own_record;
  if (!thread) return;
  own_record = NULL;
  take_name_from_kernel(thread);
  retire(thread);
}

static struct xa_thread *find(pthread_t handle) {
  if (pthread_equal(handle, pthread_self())) return own_record;
  for (struct chunk *chunk = atomic_load(&first_chunk); chunk; chunk = atomic_load(&chunk->next)) {
    for (size_t i = 0, reach = atomic_load(&chunk->reach); i < reach; i++) {
      if (atomic_load(&chunk->records[i].handle) == handle) return &chunk->records[i];
    }
  }
  return NULL;
}

void xa_records_rename(pthread_t handle, const char *name) {
  struct xa_thread *thread = find(handle);
  for (int tries = 0; thread && tries < PATIENCE; tries++) {
    if (replace_name(thread, atomic_load(&thread->name_version), name)) return;
    sched_yield();
  }
}

int xa_records_count_up_to(pid_t id) {
  int count = 0;
  for (struct chunk *chunk = atomic_load(&first_chunk); chunk; chunk = atomic_load(&chunk->next)) {
    for (size_t i = 0, reach = atomic_load(&chunk->reach); i < reach; i++) {
      struct xa_thread *thread = &chunk->records[i];
      count += atomic_load(&thread->handle) != 0 && atomic_load(&thread->id) <= id;
    }
  }
  return count;
}

void xa_records_after_fork_in_child(void) {
  for (struct chunk *chunk = atomic_load(&first_chunk); chunk; chunk = atomic_load(&chunk->next)) {
    for (size_t i = 0, reach = atomic_load(&chunk->reach); i < reach; i++) {
      struct xa_thread *thread = &chunk->records[i];
      if (thread != own_record && atomic_load(&thread->handle) != 0) retire(thread);
    }
  }
  if (own_record) atomic_store(&own_record->name_version, 0);
  xa_records_bind(own_record);
}

struct xa_thread *xa_thread_hold(void) {
  struct xa_thread *thread = own_record;
  if (thread) atomic_fetch_add(&thread->holders, 1);
  return thread;
}

void xa_thread_release(struct xa_thread *thread) {
  if (thread) atomic_fetch_sub(&thread->holders, 1);
}

size_t xa_thread_stack_size(void) {
  return own_record ? own_record->task.stack_size : 0;
}

pid_t xa_thread_id(const struct xa_thread *thread) {
  return thread ? atomic_load(&thread->id) : 0;
}

const char *xa_thread_name(const struct xa_thread *thread, char name[XA_THREAD_NAME_SIZE]) {
  for (int tries = 0; thread && tries < PATIENCE; tries++) {
    uint32_t version = atomic_load(&thread->name_version);
    uint32_t words[NAME_WORDS];
    for (size_t i = 0; i < NAME_WORDS; i++) words[i] = atomic_load(&thread->name[i]);
    if (version % 2 == 0 && version == atomic_load(&thread->name_version)) {
      return memcpy(name, words, sizeof words);
    }
    sched_yield();
  }
  static const char unknown[XA_THREAD_NAME_SIZE] = "[unknown]";
  return memcpy(name, unknown, sizeof unknown);
}
