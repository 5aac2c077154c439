/* Uploads that arrive while a commit waits for the disk share the next one: whoever gets to write
 * first writes them all. So a slow disk costs latency, but not throughput. */
#include <inttypes.h>
#include <zlib.h>

#include "base/clock.h"
#include "sidecar/store/internal.h"

/* Lives on its sender's stack. The results are written and read under `writing`. */
struct xa_pending {
  const struct xa_upload *upload;
  uint32_t checksum;
  bool done, stored, repeated;
  struct xa_fault *fault;
  struct xa_pending *next;
};

static int64_t find_or_add_process(struct xa_sql *sql, const struct xa_identity *who) {
  const struct xa_sql_value *values =
      XA_VALUES(XA_TEXT(who->service), XA_TEXT(who->env), XA_TEXT(who->version), XA_TEXT(who->host),
                XA_TEXT(who->runtime_id), XA_TEXT(who->pid));
  int64_t id = xa_sql_run(sql,
                          "SELECT id FROM processes WHERE"
                          " (service, env, version, host, runtime_id, pid) = (?, ?, ?, ?, ?, ?)",
                          values);
  if (id) return id;
  xa_sql_run(sql,
             "INSERT INTO processes (service, env, version, host, runtime_id, pid)"
             " VALUES (?, ?, ?, ?, ?, ?)",
             values);
  return sqlite3_last_insert_rowid(sql->db);
}

static void insert_attachment(struct xa_sql *sql, int64_t upload,
                              const struct xa_attachment *attachment) {
  xa_sql_run(sql, "INSERT INTO attachments (upload, name, content) VALUES (?, ?, ?)",
             XA_VALUES(XA_INT(upload), XA_TEXT(attachment->name),
                       XA_BLOB(attachment->content, attachment->size)));
  if (!attachment->totals) return;
  xa_sql_run(sql,
             "INSERT INTO profiles (id, process, start_ns, end_ns, name, size, totals, health)"
             " SELECT ?, process, start_ns, end_ns, ?, ?, ?, ? FROM uploads WHERE id = ?",
             XA_VALUES(XA_INT(sqlite3_last_insert_rowid(sql->db)), XA_TEXT(attachment->name),
                       XA_INT(attachment->size), XA_TEXT(attachment->totals),
                       XA_TEXT(attachment->health), XA_INT(upload)));
}

static void insert(struct xa_store *store, struct xa_pending *pending) {
  struct xa_sql *sql = &store->sql;
  const struct xa_upload *upload = pending->upload;
  int64_t process = find_or_add_process(sql, &upload->identity);
  xa_sql_run(
      sql,
      "INSERT INTO uploads (process, received_ns, start_ns, end_ns, checksum, headers, event)"
      " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
      XA_VALUES(XA_INT(process), XA_INT(xa_unix_ns()), XA_INT(upload->start_ns),
                XA_INT(upload->end_ns), XA_INT(pending->checksum), XA_TEXT(upload->headers),
                XA_TEXT(upload->event)));
  pending->repeated = sqlite3_changes(sql->db) == 0;
  if (pending->repeated) return;
  int64_t id = sqlite3_last_insert_rowid(sql->db);
  for (size_t i = 0; i < upload->attachment_count; i++) {
    insert_attachment(sql, id, &upload->attachments[i]);
  }
  store->staged.writable = true;
}

static void write_all_pending(struct xa_store *store) {
  pthread_mutex_lock(&store->lock);
  struct xa_pending *batch = store->pending;
  store->pending = NULL;
  pthread_mutex_unlock(&store->lock);

  xa_store_begin(store);
  for (struct xa_pending *each = batch; each; each = each->next) insert(store, each);
  xa_retention_apply(store);
  xa_store_commit(store, NULL);
  for (struct xa_pending *each = batch; each; each = each->next) {
    each->stored = xa_sql_check(&store->sql, each->fault);
    each->done = true;
  }
}

bool xa_store_add(struct xa_store *store, const struct xa_upload *upload, bool *repeated,
                  struct xa_fault *fault) {
  struct xa_pending pending = {.upload = upload, .fault = fault};
  uint64_t size = 0;
  for (size_t i = 0; i < upload->attachment_count; i++) {
    const struct xa_attachment *attachment = &upload->attachments[i];
    pending.checksum = (uint32_t)crc32_z(pending.checksum, attachment->content, attachment->size);
    size += attachment->size;
  }
  if (size > store->retention.max_bytes / 2) {
    return xa_fail(fault, XA_TOO_LARGE, "%" PRIu64 " bytes is over half of the server's --max-size",
                   size);
  }

  pthread_mutex_lock(&store->lock);
  struct xa_pending **last = &store->pending;
  while (*last) last = &(*last)->next;
  *last = &pending;
  pthread_mutex_unlock(&store->lock);

  pthread_mutex_lock(&store->writing);
  if (!pending.done) write_all_pending(store);
  pthread_mutex_unlock(&store->writing);
  *repeated = pending.repeated;
  return pending.stored;
}
