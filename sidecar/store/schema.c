#include "sidecar/store/schema.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/version.h"

enum { APPLICATION_ID = 0x58524159 /* "XRAY" */ };

/* Step N takes a file from version N to N + 1. A step that has been released never changes: add
 * another, and a file made by it to testdata/. docs/sidecar.md describes the result.
 *
 * Ids are AUTOINCREMENT, so never used twice: they are in URLs, and queues are positions in them.
 * Contents have a table of their own so that listing never pages through them. */
static const char *const steps[] = {
    "CREATE TABLE processes ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  service TEXT NOT NULL, env TEXT NOT NULL, version TEXT NOT NULL,"
    "  host TEXT NOT NULL, runtime_id TEXT NOT NULL, pid TEXT NOT NULL,"
    "  UNIQUE (service, env, version, host, runtime_id, pid));"

    "CREATE TABLE uploads ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  process INTEGER NOT NULL REFERENCES processes,"
    "  received_ns INTEGER NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,"
    "  checksum INTEGER NOT NULL, headers TEXT NOT NULL, event TEXT NOT NULL,"
    "  UNIQUE (process, start_ns, end_ns, checksum));"

    "CREATE TABLE attachments ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  upload INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,"
    "  name TEXT NOT NULL, content BLOB NOT NULL);"
    "CREATE INDEX attachments_by_upload ON attachments (upload);"

    "CREATE TABLE profiles ("
    "  id INTEGER PRIMARY KEY REFERENCES attachments ON DELETE CASCADE,"
    "  process INTEGER NOT NULL REFERENCES processes,"
    "  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,"
    "  name TEXT NOT NULL, size INTEGER NOT NULL, totals TEXT NOT NULL, health TEXT NOT NULL);"
    "CREATE INDEX profiles_by_process ON profiles (process, end_ns, start_ns);"
    "CREATE INDEX profiles_by_time ON profiles (end_ns, start_ns, process);"

    "CREATE TABLE queues ("
    "  name TEXT PRIMARY KEY, position INTEGER NOT NULL, progress INTEGER NOT NULL,"
    "  sent INTEGER NOT NULL, refused INTEGER NOT NULL, skipped INTEGER NOT NULL,"
    "  dropped INTEGER NOT NULL) WITHOUT ROWID;",
};

enum { VERSION = XA_LENGTH(steps) };

static int64_t read_version(struct xa_sql *sql) {
  int64_t application = xa_sql_run(sql, "PRAGMA application_id", NULL);
  int64_t version = xa_sql_run(sql, "PRAGMA user_version", NULL);
  bool empty = !xa_sql_run(sql, "SELECT count(*) FROM sqlite_schema", NULL);
  if (sql->failed || (empty && application == 0 && version == 0)) return 0;
  if (application != APPLICATION_ID || version < 1) {
    sql->failed = !xa_fail(&sql->fault, XA_SERVER_ERROR, "it is another program's database");
  } else if (version > VERSION) {
    sql->failed = !xa_fail(&sql->fault, XA_SERVER_ERROR,
                           "a newer xray-agent wrote it (schema %" PRId64 "; release " XA_VERSION
                           " reads up to %d): upgrade, or choose another folder with --data",
                           version, VERSION);
  }
  return version;
}

static void upgrade(struct xa_sql *sql, int64_t version) {
  char stamp[96];
  snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
           APPLICATION_ID, VERSION);
  xa_sql_script(sql, "BEGIN IMMEDIATE");
  for (; version < VERSION; version++) xa_sql_script(sql, steps[version]);
  xa_sql_script(sql, stamp);
  xa_sql_script(sql, "COMMIT");
}

void xa_schema_open(struct xa_sql *sql) {
  if (sql->failed) return;
  /* Closing would otherwise fold the write-ahead log into a file that we have refused. */
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  int64_t version = read_version(sql);
  if (sql->failed) return;
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

  if (version == 0) xa_sql_script(sql, "PRAGMA auto_vacuum = INCREMENTAL");
  xa_sql_script(sql,
                "PRAGMA journal_mode = WAL;"
                "PRAGMA journal_size_limit = 8388608;"
                "PRAGMA synchronous = FULL;"
                "PRAGMA secure_delete = OFF;"
                "PRAGMA foreign_keys = ON");
  if (version < VERSION) upgrade(sql, version);
}
