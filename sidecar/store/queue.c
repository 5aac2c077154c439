#include "sidecar/store/queue.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "sidecar/store/internal.h"

#define BETWEEN_WARNINGS (600 * XA_SECOND)
#define COLUMNS "name, position, progress, sent, refused, skipped, dropped"

static struct xa_queue *add_queue(struct xa_store *store, const char *name) {
  struct xa_queue *queue = xa_alloc(sizeof *queue);
  char *copy = xa_strdup(name);
  if (!queue || !copy) {
    xa_free(queue);
    xa_free(copy);
    return NULL;
  }
  *queue = (struct xa_queue){.store = store, .name = copy, .next = store->queues};
  store->queues = queue;
  return queue;
}

void xa_queues_load(struct xa_store *store) {
  struct xa_sql *sql = &store->sql;
  sqlite3_stmt *row = xa_sql_prepare(sql, "SELECT " COLUMNS " FROM queues", NULL);
  while (xa_sql_next_row(sql, row)) {
    struct xa_queue *queue = add_queue(store, xa_sql_text(row, 0));
    if (!queue) {
      sql->failed = !xa_fail_for_memory(&sql->fault);
      break;
    }
    queue->now = queue->saved = (struct xa_queue_state){
        sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
        sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 5), sqlite3_column_int64(row, 6)};
  }
  sqlite3_finalize(row);
}

void xa_queues_save(struct xa_store *store) {
  for (const struct xa_queue *queue = store->queues; queue; queue = queue->next) {
    const struct xa_queue_state *state = &queue->staged;
    if (memcmp(state, &queue->saved, sizeof *state) == 0) continue;
    xa_sql_run(&store->sql, "REPLACE INTO queues (" COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?)",
               XA_VALUES(XA_TEXT(queue->name), XA_INT(state->position), XA_INT(state->progress),
                         XA_INT(state->sent), XA_INT(state->refused), XA_INT(state->skipped),
                         XA_INT(state->dropped)));
  }
}

void xa_queue_warn_of_drop(struct xa_queue *queue) {
  int64_t now = xa_monotonic_ns();
  if (!queue->in_use || now < queue->next_warning_ns) return;
  queue->next_warning_ns = now + BETWEEN_WARNINGS;
  xa_log(XA_LOG_WARN, "--max-size or --max-age has dropped %" PRId64 " uploads unsent to %s",
         queue->staged.dropped, queue->name);
}

void xa_queues_free(struct xa_store *store) {
  while (store->queues) {
    struct xa_queue *queue = store->queues;
    store->queues = queue->next;
    xa_free(queue->name);
    xa_free(queue);
  }
}

/* On a full disk this fails, and a later commit does it instead. */
static void try_to_save(struct xa_store *store) {
  xa_store_begin(store);
  xa_store_commit(store, NULL);
}

struct xa_queue *xa_queue_open(struct xa_store *store, const char *name, struct xa_fault *fault) {
  pthread_mutex_lock(&store->writing);
  struct xa_queue *queue = store->queues;
  while (queue && strcmp(queue->name, name) != 0) queue = queue->next;
  if (!queue && (queue = add_queue(store, name))) {
    queue->now.position = store->newest_upload;
    queue->saved.position = -1;
    try_to_save(store);
  }
  if (!queue) {
    xa_fail_for_memory(fault);
  } else if (queue->in_use) {
    xa_fail(fault, XA_BAD_REQUEST, "the destination %s is given twice", name);
    queue = NULL;
  } else {
    queue->in_use = true;
  }
  pthread_mutex_unlock(&store->writing);
  return queue;
}

struct xa_queue_status xa_queue_status(struct xa_queue *queue) {
  struct xa_store *store = queue->store;
  pthread_mutex_lock(&store->writing);
  struct xa_queue_state now = queue->now;
  store->sql.failed = false;
  int64_t waiting = xa_sql_run(&store->sql, "SELECT count(*) FROM uploads WHERE id > ?",
                               XA_VALUES(XA_INT(now.position)));
  pthread_mutex_unlock(&store->writing);
  return (struct xa_queue_status){waiting, now.sent, now.refused, now.skipped, now.dropped};
}

void xa_queue_warn_of_abandoned(struct xa_store *store) {
  for (struct xa_queue *queue = store->queues; queue; queue = queue->next) {
    int64_t waiting = queue->in_use ? 0 : xa_queue_status(queue).waiting;
    if (waiting == 0) continue;
    xa_log(XA_LOG_WARN, "%" PRId64 " uploads wait for --forward %s, which was not given this time",
           waiting, queue->name);
  }
}

static struct xa_queue_state state_of(struct xa_queue *queue) {
  pthread_mutex_lock(&queue->store->writing);
  struct xa_queue_state state = queue->now;
  pthread_mutex_unlock(&queue->store->writing);
  return state;
}

bool xa_queue_await(struct xa_queue *queue) {
  return xa_store_await(queue->store, state_of(queue).position, XA_NEVER);
}

/* The copy ends with a NUL. */
static const char *keep(struct xa_sql *sql, struct xa_queued *head, sqlite3_stmt *row, int column) {
  const void *bytes = sqlite3_column_blob(row, column);
  size_t size = (size_t)sqlite3_column_bytes(row, column);
  char *copy = xa_alloc(size + 1);
  if (!copy) {
    sql->failed = !xa_fail_for_memory(&sql->fault);
    return "";
  }
  if (size > 0) memcpy(copy, bytes, size);
  head->blocks[head->block_count++] = copy;
  return copy;
}

static void read_upload(struct xa_sql *sql, int64_t after, struct xa_queued *head) {
  sqlite3_stmt *row = xa_sql_prepare(sql,
                                     "SELECT uploads.id, start_ns, end_ns, event, headers,"
                                     " service, env, version, host, runtime_id, pid"
                                     " FROM uploads JOIN processes ON processes.id = process"
                                     " WHERE uploads.id > ? ORDER BY uploads.id LIMIT 1",
                                     XA_VALUES(XA_INT(after)));
  if (xa_sql_next_row(sql, row)) {
    struct xa_upload *upload = &head->upload;
    struct xa_identity *who = &upload->identity;
    head->id = sqlite3_column_int64(row, 0);
    upload->start_ns = sqlite3_column_int64(row, 1);
    upload->end_ns = sqlite3_column_int64(row, 2);
    const char **texts[] = {&upload->event, &upload->headers, &who->service,    &who->env,
                            &who->version,  &who->host,       &who->runtime_id, &who->pid};
    for (int i = 0; i < (int)XA_LENGTH(texts); i++) *texts[i] = keep(sql, head, row, 3 + i);
  }
  sqlite3_finalize(row);
}

static void read_attachments(struct xa_sql *sql, struct xa_queued *head) {
  struct xa_upload *upload = &head->upload;
  sqlite3_stmt *row =
      xa_sql_prepare(sql,
                     "SELECT name, content, id IN (SELECT id FROM profiles) FROM attachments"
                     " WHERE upload = ? ORDER BY id",
                     XA_VALUES(XA_INT(head->id)));
  while (upload->attachment_count < XA_MOST_ATTACHMENTS && xa_sql_next_row(sql, row)) {
    head->is_profile[upload->attachment_count] = sqlite3_column_int(row, 2);
    struct xa_attachment *attachment = &upload->attachments[upload->attachment_count++];
    attachment->name = keep(sql, head, row, 0);
    attachment->content = keep(sql, head, row, 1);
    attachment->size = (size_t)sqlite3_column_bytes(row, 1);
  }
  sqlite3_finalize(row);
}

bool xa_queue_peek(struct xa_queue *queue, struct xa_queued *head, struct xa_fault *fault) {
  *head = (struct xa_queued){0};
  struct xa_sql sql;
  xa_sql_open(&sql, queue->store->path, SQLITE_OPEN_READONLY);
  xa_sql_script(&sql, "BEGIN"); /* Retention must not come between the two reads. */
  struct xa_queue_state state = state_of(queue);
  read_upload(&sql, state.position, head);
  /* The progress is another upload's if retention has just moved the queue on. */
  if (state_of(queue).position == state.position) head->progress = (size_t)state.progress;
  read_attachments(&sql, head);
  if (xa_sql_close(&sql, fault)) return true;
  xa_queued_free(head);
  return false;
}

void xa_queued_free(struct xa_queued *head) {
  for (size_t i = 0; i < head->block_count; i++) xa_free(head->blocks[i]);
  *head = (struct xa_queued){0};
}

void xa_queue_advance(struct xa_queue *queue, const struct xa_queued *head) {
  pthread_mutex_lock(&queue->store->writing);
  if (head->id > queue->now.position) queue->now.progress = (int64_t)head->progress;
  try_to_save(queue->store);
  pthread_mutex_unlock(&queue->store->writing);
}

void xa_queue_settle(struct xa_queue *queue, const struct xa_queued *head, enum xa_fate fate) {
  struct xa_queue_state *now = &queue->now;
  pthread_mutex_lock(&queue->store->writing);
  if (head->id > now->position) {
    now->position = head->id;
    now->progress = 0;
    now->sent += fate == XA_FATE_SENT;
    now->refused += fate == XA_FATE_REFUSED;
    now->skipped += fate == XA_FATE_SKIPPED;
    try_to_save(queue->store);
  }
  pthread_mutex_unlock(&queue->store->writing);
}
