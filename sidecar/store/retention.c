#include <inttypes.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/log.h"
#include "sidecar/store/internal.h"

enum { MOST_DROPS_AT_ONCE = 200, PROBE_BYTES = 256 * 1024 };

#define PROBE_AFTER XA_SECOND

static int64_t bytes_in_use(struct xa_sql *sql) {
  int64_t pages = xa_sql_run(sql, "PRAGMA page_count", NULL);
  pages -= xa_sql_run(sql, "PRAGMA freelist_count", NULL);
  return pages * xa_sql_run(sql, "PRAGMA page_size", NULL);
}

static void drop(struct xa_store *store, int64_t id) {
  struct xa_sql *sql = &store->sql;
  int64_t process =
      xa_sql_run(sql, "DELETE FROM uploads WHERE id = ? RETURNING process", XA_VALUES(XA_INT(id)));
  xa_sql_run(sql,
             "DELETE FROM processes WHERE id = ?1"
             " AND NOT EXISTS (SELECT 1 FROM uploads WHERE process = ?1)",
             XA_VALUES(XA_INT(process)));
  for (struct xa_queue *queue = store->queues; queue; queue = queue->next) {
    if (queue->staged.position >= id) continue;
    queue->staged.position = id;
    queue->staged.progress = 0;
    queue->staged.dropped++;
  }
}

bool xa_retention_apply(struct xa_store *store) {
  struct xa_sql *sql = &store->sql;
  int64_t too_old_ns = xa_unix_ns() - store->retention.max_age_ns;
  for (int i = 0; i < MOST_DROPS_AT_ONCE; i++) {
    store->staged.bytes = bytes_in_use(sql);
    int64_t oldest = xa_sql_run(sql, "SELECT min(id) FROM uploads", NULL);
    if (!oldest) return false;
    if (xa_sql_run(sql, "SELECT received_ns < ? FROM uploads WHERE id = ?",
                   XA_VALUES(XA_INT(too_old_ns), XA_INT(oldest)))) {
      store->staged.expired++;
    } else if ((uint64_t)store->staged.bytes > store->retention.max_bytes) {
      store->staged.evicted++;
    } else {
      return false;
    }
    drop(store, oldest);
  }
  return true;
}

void xa_retention_fit_disk(struct xa_store *store) {
  struct statvfs disk;
  if (fstatvfs(store->folder, &disk) != 0 || disk.f_blocks == 0) return;
  uint64_t most = (uint64_t)disk.f_blocks * disk.f_frsize / 2;
  if (store->retention.max_bytes <= most) return;
  store->retention.max_bytes = most;
  xa_log(XA_LOG_WARN, "keeping at most %" PRIu64 " MiB, half of the file system that holds %s",
         most >> 20, store->path);
}

/* Senders that heed /readyz send nothing while we cannot write, so their uploads cannot be what
 * tells us that we can again. The table is gone before the commit; its pages are still written. */
static void probe_for_room(struct xa_store *store) {
  xa_sql_script(&store->sql, "CREATE TABLE probe (filler BLOB)");
  xa_sql_run(&store->sql, "INSERT INTO probe VALUES (zeroblob(?))", XA_VALUES(XA_INT(PROBE_BYTES)));
  if (!store->sql.failed) sqlite3_db_cacheflush(store->sql.db);
  xa_sql_script(&store->sql, "DROP TABLE probe");
  store->staged.writable = true;
}

void xa_store_maintain(struct xa_store *store) {
  for (bool more = true; more;) {
    pthread_mutex_lock(&store->writing);
    xa_store_begin(store);
    more = xa_retention_apply(store);
    /* Gives free pages back, a few at a time, but leaves those that the next uploads will fill. */
    if (xa_sql_run(&store->sql, "PRAGMA freelist_count", NULL) > 2048) {
      xa_sql_run(&store->sql, "PRAGMA incremental_vacuum(512)", NULL);
    }
    more = xa_store_commit(store, NULL) && more;
    if (!store->staged.writable && xa_monotonic_ns() - store->last_failure_ns >= PROBE_AFTER) {
      xa_store_begin(store);
      probe_for_room(store);
      xa_store_commit(store, NULL);
    }
    pthread_mutex_unlock(&store->writing);
  }
}
