#include "sidecar/store/sql.h"

#include <errno.h>
#include <string.h>

enum { BUSY_TIMEOUT_MS = 5000 };

static void note(struct xa_sql *sql, int result) {
  if (sql->failed || result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  sql->failed = true;
  int error = result == SQLITE_IOERR || result == SQLITE_CANTOPEN ? errno : 0;
  if (result == SQLITE_FULL || error == ENOSPC || error == EDQUOT || error == EFBIG) {
    xa_fail(&sql->fault, XA_DISK_FULL, "the disk is full");
  } else {
    xa_fail(&sql->fault, result == SQLITE_BUSY ? XA_UNAVAILABLE : XA_SERVER_ERROR,
            "the database failed: %s%s%s", sqlite3_errmsg(sql->db), error ? ": " : "",
            error ? strerror(error) : "");
  }
}

void xa_sql_open(struct xa_sql *sql, const char *path, int flags) {
  *sql = (struct xa_sql){0};
  note(sql, sqlite3_open_v2(path, &sql->db, flags | SQLITE_OPEN_NOMUTEX, NULL));
  if (!sql->failed) sqlite3_busy_timeout(sql->db, BUSY_TIMEOUT_MS);
  /* A container's root is read-only, so sorting must not spill to a temporary file. */
  xa_sql_script(sql, "PRAGMA temp_store = MEMORY");
}

bool xa_sql_check(const struct xa_sql *sql, struct xa_fault *fault) {
  if (sql->failed && fault) *fault = sql->fault;
  return !sql->failed;
}

bool xa_sql_close(struct xa_sql *sql, struct xa_fault *fault) {
  sqlite3_close(sql->db);
  sql->db = NULL;
  return xa_sql_check(sql, fault);
}

static int bind_value(sqlite3_stmt *statement, int index, const struct xa_sql_value *value) {
  switch (value->type) {
    case SQLITE_INTEGER:
      return sqlite3_bind_int64(statement, index, value->number);
    case SQLITE_TEXT:
      return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
    default:
      return sqlite3_bind_blob64(statement, index, value->bytes ? value->bytes : "",
                                 (sqlite3_uint64)value->number, SQLITE_STATIC);
  }
}

sqlite3_stmt *xa_sql_prepare(struct xa_sql *sql, const char *text,
                             const struct xa_sql_value *values) {
  sqlite3_stmt *statement = NULL;
  if (!sql->failed) note(sql, sqlite3_prepare_v2(sql->db, text, -1, &statement, NULL));
  for (int i = 0; !sql->failed && values && values[i].type; i++) {
    note(sql, bind_value(statement, i + 1, &values[i]));
  }
  return statement;
}

bool xa_sql_next_row(struct xa_sql *sql, sqlite3_stmt *statement) {
  if (sql->failed) return false;
  errno = 0;
  int result = sqlite3_step(statement);
  note(sql, result);
  return result == SQLITE_ROW;
}

const char *xa_sql_text(sqlite3_stmt *row, int column) {
  const char *text = (const char *)sqlite3_column_text(row, column);
  return text ? text : "";
}

int64_t xa_sql_run(struct xa_sql *sql, const char *text, const struct xa_sql_value *values) {
  sqlite3_stmt *statement = xa_sql_prepare(sql, text, values);
  int64_t first = 0;
  if (xa_sql_next_row(sql, statement)) {
    first = sqlite3_column_int64(statement, 0);
    while (xa_sql_next_row(sql, statement)) continue;
  }
  sqlite3_finalize(statement);
  return first;
}

void xa_sql_script(struct xa_sql *sql, const char *statements) {
  errno = 0;
  if (!sql->failed) note(sql, sqlite3_exec(sql->db, statements, NULL, NULL, NULL));
}
