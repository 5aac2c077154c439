/* A connection to SQLite whose first error sticks: later statements do nothing, so a caller writes
 * its steps in a row and checks once. Values always travel as parameters. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sidecar/fault/fault.h"

struct xa_sql {
  sqlite3 *db;
  bool failed;
  struct xa_fault fault;
};

struct xa_sql_value {
  int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; 0 ends a list. */
  int64_t number;
  const void *bytes;
};

#define XA_INT(value) {.type = SQLITE_INTEGER, .number = (int64_t)(value)}
#define XA_TEXT(text) {.type = SQLITE_TEXT, .bytes = (text)}
#define XA_BLOB(data, size) {.type = SQLITE_BLOB, .number = (int64_t)(size), .bytes = (data)}
#define XA_VALUES(...) ((const struct xa_sql_value[]){__VA_ARGS__, {0}})

void xa_sql_open(struct xa_sql *sql, const char *path, int flags);

/* False, with the reason, if anything failed. */
bool xa_sql_check(const struct xa_sql *sql, struct xa_fault *fault);
bool xa_sql_close(struct xa_sql *sql, struct xa_fault *fault);

/* `values` may be NULL; what they point to must outlive the statement. The caller finalizes. */
sqlite3_stmt *xa_sql_prepare(struct xa_sql *sql, const char *text,
                             const struct xa_sql_value *values);
bool xa_sql_next_row(struct xa_sql *sql, sqlite3_stmt *statement);

/* Never NULL. */
const char *xa_sql_text(sqlite3_stmt *row, int column);

/* Runs one statement. Returns the first column of its first row, or 0. */
int64_t xa_sql_run(struct xa_sql *sql, const char *text, const struct xa_sql_value *values);

void xa_sql_script(struct xa_sql *sql, const char *statements);
