#include "sidecar/store/catalog.h"

#include <inttypes.h>

#include "base/memory.h"
#include "sidecar/store/internal.h"
#include "sidecar/store/packing.h"

#define IDENTITY "service, env, version, host, runtime_id, pid"

struct query {
  struct xa_sql sql;
  struct xa_buffer text;
  struct xa_sql_value values[16];
  size_t value_count;
  sqlite3_stmt *row;
};

static void require(struct query *query, const char *condition, struct xa_sql_value value) {
  if (!value.number && !value.bytes) return;
  xa_buffer_printf(&query->text, " AND %s", condition);
  query->values[query->value_count++] = value;
}

#define REQUIRE(query, condition, value) require(query, condition, (struct xa_sql_value)value)

/* Writes a query for the ids, processes and times of the chosen profiles, all of which are in the
 * indexes. Only the conditions that apply are written, so that SQLite can pick the right index. */
static void write_choice(struct query *query, const struct xa_selection *selection, bool limited) {
  const struct xa_identity *who = &selection->identity;
  xa_buffer_printf(&query->text, "SELECT id, process, start_ns, end_ns FROM profiles WHERE true");
  if (who->service || who->env || who->version || who->host || who->runtime_id || who->pid) {
    xa_buffer_printf(&query->text, " AND process IN (SELECT id FROM processes WHERE true");
    REQUIRE(query, "service = ?", XA_TEXT(who->service));
    REQUIRE(query, "env = ?", XA_TEXT(who->env));
    REQUIRE(query, "version = ?", XA_TEXT(who->version));
    REQUIRE(query, "host = ?", XA_TEXT(who->host));
    REQUIRE(query, "runtime_id = ?", XA_TEXT(who->runtime_id));
    REQUIRE(query, "pid = ?", XA_TEXT(who->pid));
    xa_buffer_printf(&query->text, ")");
  }
  REQUIRE(query, "process = ?", XA_INT(selection->process));
  REQUIRE(query, "instr(totals, ' ' || ? || char(10))", XA_TEXT(selection->type));
  REQUIRE(query, "end_ns > ?", XA_INT(selection->from_ns));
  REQUIRE(query, "start_ns < ?", XA_INT(selection->to_ns));
  REQUIRE(query, "id > ?", XA_INT(selection->after_id));
  REQUIRE(query, "id <= ?", XA_INT(selection->up_to_id));
  if (limited && selection->limit) {
    xa_buffer_printf(&query->text, " ORDER BY end_ns DESC, id DESC LIMIT %zu", selection->limit);
  }
}

/* `select` reads from the table `chosen`. */
static void start(struct query *query, struct xa_store *store, const struct xa_selection *selection,
                  bool limited, const char *select) {
  *query = (struct query){0};
  xa_buffer_printf(&query->text, "WITH chosen AS (");
  write_choice(query, selection, limited);
  xa_sql_open(&query->sql, store->path, SQLITE_OPEN_READONLY);
  if (!xa_buffer_printf(&query->text, ") %s", select)) {
    query->sql.failed = !xa_fail_for_memory(&query->sql.fault);
  }
  query->row = xa_sql_prepare(&query->sql, query->text.data, query->values);
}

static bool finish(struct query *query, struct xa_fault *fault) {
  sqlite3_finalize(query->row);
  xa_buffer_free(&query->text);
  return xa_sql_close(&query->sql, fault);
}

static struct xa_identity identity_at(sqlite3_stmt *row, int first) {
  return (struct xa_identity){xa_sql_text(row, first),     xa_sql_text(row, first + 1),
                              xa_sql_text(row, first + 2), xa_sql_text(row, first + 3),
                              xa_sql_text(row, first + 4), xa_sql_text(row, first + 5)};
}

/* Entries are read one by one from this list. Whole rows would be costly to sort, and one long
 * transaction would keep the write-ahead log from being reused. */
struct chosen {
  struct choice {
    int64_t id, process;
  } *items;
  size_t count, capacity;
};

static void choose(struct query *query, struct xa_store *store,
                   const struct xa_selection *selection, struct chosen *chosen) {
  start(query, store, selection, true, "SELECT id, process FROM chosen ORDER BY end_ns, id");
  while (xa_sql_next_row(&query->sql, query->row)) {
    if (XA_RESERVE(chosen->items, chosen->capacity, chosen->count + 1)) {
      chosen->items[chosen->count++] =
          (struct choice){sqlite3_column_int64(query->row, 0), sqlite3_column_int64(query->row, 1)};
    } else {
      query->sql.failed = !xa_fail_for_memory(&query->sql.fault);
    }
  }
}

static bool find_row(struct xa_sql *sql, sqlite3_stmt *row, int64_t id) {
  sqlite3_reset(row);
  sqlite3_bind_int64(row, 1, id);
  return xa_sql_next_row(sql, row);
}

static bool read_entry(sqlite3_stmt *row, struct xa_buffer *texts, struct xa_entry *entry) {
  entry->start_ns = sqlite3_column_int64(row, 0);
  entry->end_ns = sqlite3_column_int64(row, 1);
  entry->name = xa_sql_text(row, 2);
  entry->size = (size_t)sqlite3_column_int64(row, 3);
  entry->identity = identity_at(row, 6);
  texts->size = 0;
  const char *totals = xa_sql_text(row, 4);
  size_t health_at = (size_t)sqlite3_column_bytes(row, 4) + 1;
  xa_buffer_append(texts, totals, health_at);
  const char *health = xa_sql_text(row, 5);
  if (!xa_buffer_append(texts, health, (size_t)sqlite3_column_bytes(row, 5))) return false;
  xa_summary_parse(&entry->summary, texts->data, texts->data + health_at);
  return true;
}

bool xa_catalog_list(struct xa_store *store, const struct xa_selection *selection,
                     xa_entry_visitor *visit, void *context, struct xa_fault *fault) {
  struct query query;
  struct chosen chosen = {0};
  choose(&query, store, selection, &chosen);
  sqlite3_stmt *row = xa_sql_prepare(
      &query.sql,
      "SELECT start_ns, end_ns, name, size, totals, health, " IDENTITY
      " FROM profiles JOIN processes ON processes.id = process WHERE profiles.id = ?",
      NULL);
  struct xa_buffer texts = {0};
  struct xa_entry entry;
  for (size_t i = 0; i < chosen.count && !query.sql.failed; i++) {
    entry.id = chosen.items[i].id;
    entry.process = chosen.items[i].process;
    if (!find_row(&query.sql, row, entry.id)) continue;
    if (!read_entry(row, &texts, &entry)) query.sql.failed = !xa_fail_for_memory(&query.sql.fault);
    if (query.sql.failed || !visit(context, &entry)) break;
  }
  sqlite3_finalize(row);
  xa_buffer_free(&texts);
  xa_free(chosen.items);
  return finish(&query, fault);
}

bool xa_catalog_processes(struct xa_store *store, const struct xa_selection *selection,
                          xa_sender_visitor *visit, void *context, struct xa_fault *fault) {
  struct query query;
  start(&query, store, selection, false,
        "SELECT id, first, last, count, " IDENTITY
        " FROM (SELECT process, min(start_ns) AS first, max(end_ns) AS last, count(*) AS count"
        "       FROM chosen GROUP BY process)"
        " JOIN processes ON id = process ORDER BY last DESC, id DESC");
  while (xa_sql_next_row(&query.sql, query.row)) {
    struct xa_sender process = {.id = sqlite3_column_int64(query.row, 0),
                                .start_ns = sqlite3_column_int64(query.row, 1),
                                .end_ns = sqlite3_column_int64(query.row, 2),
                                .profile_count = sqlite3_column_int64(query.row, 3),
                                .identity = identity_at(query.row, 4)};
    if (!visit(context, &process)) break;
  }
  return finish(&query, fault);
}

bool xa_catalog_count(struct xa_store *store, const struct xa_selection *selection,
                      struct xa_census *census, struct xa_fault *fault) {
  struct query query;
  start(&query, store, selection, false, "SELECT count(*), max(id) FROM chosen");
  *census = (struct xa_census){0};
  if (xa_sql_next_row(&query.sql, query.row)) {
    census->count = sqlite3_column_int64(query.row, 0);
    census->newest_id = sqlite3_column_int64(query.row, 1);
  }
  return finish(&query, fault);
}

bool xa_catalog_read(struct xa_store *store, int64_t id, struct xa_buffer *content,
                     struct xa_fault *fault) {
  struct xa_sql sql;
  xa_sql_open(&sql, store->path, SQLITE_OPEN_READONLY);
  sqlite3_stmt *row =
      xa_sql_prepare(&sql, "SELECT content FROM profiles JOIN attachments USING (id) WHERE id = ?",
                     XA_VALUES(XA_INT(id)));
  bool found = xa_sql_next_row(&sql, row);
  if (found) {
    const void *bytes = sqlite3_column_blob(row, 0);
    if (!bytes || !xa_buffer_append(content, bytes, (size_t)sqlite3_column_bytes(row, 0))) {
      sql.failed = !xa_fail_for_memory(&sql.fault);
    }
  }
  sqlite3_finalize(row);
  return xa_sql_close(&sql, fault) &&
         (found || xa_fail(fault, XA_NOT_FOUND, "there is no profile %" PRId64, id));
}

struct xa_profile *xa_catalog_load(struct xa_store *store, int64_t id, struct xa_fault *fault) {
  struct xa_buffer content = {0};
  struct xa_profile *profile = NULL;
  if (!xa_store_sleep(store, 0)) { /* A query over many profiles must not hold up the exit. */
    xa_fail(fault, XA_UNAVAILABLE, "the server is stopping");
  } else if (xa_catalog_read(store, id, &content, fault)) {
    profile = xa_unpack_profile(content.data, content.size, fault);
  }
  xa_buffer_free(&content);
  return profile;
}

struct loading {
  struct xa_store *store;
  xa_profile_visitor *visit;
  void *context;
  struct xa_fault *fault;
  bool failed;
};

static bool load_entry(void *context, const struct xa_entry *entry) {
  struct loading *loading = context;
  struct xa_profile *profile = xa_catalog_load(loading->store, entry->id, loading->fault);
  loading->failed = !profile && loading->fault->status != XA_NOT_FOUND;
  bool going = profile ? loading->visit(loading->context, entry, profile) : !loading->failed;
  xa_profile_free(profile);
  return going;
}

bool xa_catalog_each_profile(struct xa_store *store, const struct xa_selection *selection,
                             xa_profile_visitor *visit, void *context, struct xa_fault *fault) {
  struct loading loading = {.store = store, .visit = visit, .context = context, .fault = fault};
  return xa_catalog_list(store, selection, load_entry, &loading, fault) && !loading.failed;
}
