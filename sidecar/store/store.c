#include "sidecar/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "sidecar/store/internal.h"
#include "sidecar/store/schema.h"

void xa_store_begin(struct xa_store *store) {
  store->sql.failed = false;
  store->staged = xa_store_status(store);
  for (struct xa_queue *queue = store->queues; queue; queue = queue->next) {
    queue->staged = queue->now;
  }
  xa_sql_script(&store->sql, "BEGIN IMMEDIATE");
}

static void roll_back(struct xa_store *store) {
  sqlite3_exec(store->sql.db, "ROLLBACK", NULL, NULL, NULL);
  /* If the log can be folded in, the next transaction reuses its room instead of needing more. */
  sqlite3_wal_checkpoint(store->sql.db, NULL);
  store->last_failure_ns = xa_monotonic_ns();

  pthread_mutex_lock(&store->lock);
  bool is_news = store->status.writable;
  store->status.writable = false;
  pthread_mutex_unlock(&store->lock);
  if (is_news) xa_log(XA_LOG_ERROR, "cannot write to %s: %s", store->path, store->sql.fault.text);
}

bool xa_store_commit(struct xa_store *store, struct xa_fault *fault) {
  struct xa_sql *sql = &store->sql;
  xa_queues_save(store);
  int64_t newest = xa_sql_run(sql, "SELECT seq FROM sqlite_sequence WHERE name = 'uploads'", NULL);
  xa_sql_script(sql, "COMMIT");
  if (!xa_sql_check(sql, fault)) {
    roll_back(store);
    return false;
  }
  for (struct xa_queue *queue = store->queues; queue; queue = queue->next) {
    if (queue->staged.dropped > queue->now.dropped) xa_queue_warn_of_drop(queue);
    queue->now = queue->saved = queue->staged;
  }
  pthread_mutex_lock(&store->lock);
  bool recovered = store->staged.writable && !store->status.writable;
  store->status = store->staged;
  if (newest != store->newest_upload) pthread_cond_broadcast(&store->changed);
  store->newest_upload = newest;
  pthread_mutex_unlock(&store->lock);
  if (recovered) xa_log(XA_LOG_INFO, "writing to %s again", store->path);
  return true;
}

struct xa_store_status xa_store_status(struct xa_store *store) {
  pthread_mutex_lock(&store->lock);
  struct xa_store_status status = store->status;
  pthread_mutex_unlock(&store->lock);
  return status;
}

bool xa_store_await(struct xa_store *store, int64_t id, int64_t deadline_ns) {
  struct timespec deadline = xa_timespec(deadline_ns);
  pthread_mutex_lock(&store->lock);
  while (!store->woken && store->newest_upload <= id &&
         pthread_cond_clockwait(&store->changed, &store->lock, CLOCK_MONOTONIC, &deadline) == 0) {
  }
  bool woken = store->woken;
  pthread_mutex_unlock(&store->lock);
  return !woken;
}

bool xa_store_sleep(struct xa_store *store, int64_t deadline_ns) {
  return xa_store_await(store, INT64_MAX, deadline_ns);
}

void xa_store_wake(struct xa_store *store) {
  pthread_mutex_lock(&store->lock);
  store->woken = true;
  pthread_cond_broadcast(&store->changed);
  pthread_mutex_unlock(&store->lock);
}

static void make_folders(const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", folder);
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

static bool claim_folder(struct xa_store *store, const char *folder, struct xa_fault *fault) {
  if (snprintf(store->path, sizeof store->path, "%s/" XA_STORE_FILE, folder) >= PATH_MAX) {
    return xa_fail(fault, XA_SERVER_ERROR, "the data folder's name is too long");
  }
  make_folders(folder);
  if (mkdir(folder, 0700) == 0 || errno == EEXIST) {
    store->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  }
  if (store->folder < 0) {
    return xa_fail(fault, XA_SERVER_ERROR, "cannot use the folder %s: %s", folder, strerror(errno));
  }
  if (flock(store->folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return xa_fail(fault, XA_SERVER_ERROR,
                   "another server is using %s: choose another folder with --data", folder);
  }
  return true;
}

static bool open_file(struct xa_store *store, struct xa_fault *fault) {
  xa_sql_open(&store->sql, store->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  xa_schema_open(&store->sql);
  xa_queues_load(store);
  store->newest_upload =
      xa_sql_run(&store->sql, "SELECT seq FROM sqlite_sequence WHERE name = 'uploads'", NULL);
  return !store->sql.failed ||
         xa_fail(fault, XA_SERVER_ERROR, "cannot open %s: %s", store->path, store->sql.fault.text);
}

struct xa_store *xa_store_open(const char *folder, struct xa_retention retention,
                               struct xa_fault *fault) {
  struct xa_store *store = xa_alloc(sizeof *store);
  if (!store) {
    xa_fail_for_memory(fault);
    return NULL;
  }
  store->folder = -1;
  store->retention = retention;
  store->status.writable = true;
  pthread_mutex_init(&store->writing, NULL);
  pthread_mutex_init(&store->lock, NULL);
  pthread_cond_init(&store->changed, NULL);
  if (!claim_folder(store, folder, fault) || !open_file(store, fault)) {
    xa_store_close(store);
    return NULL;
  }
  xa_retention_fit_disk(store);
  return store;
}

void xa_store_close(struct xa_store *store) {
  if (!store) return;
  xa_sql_close(&store->sql, NULL);
  xa_queues_free(store);
  if (store->folder >= 0) close(store->folder);
  pthread_cond_destroy(&store->changed);
  pthread_mutex_destroy(&store->lock);
  pthread_mutex_destroy(&store->writing);
  xa_free(store);
}
