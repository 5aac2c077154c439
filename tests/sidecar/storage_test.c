/* What was accepted stays, through crashes, full disks and releases, until retention takes it. */
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/sidecar/support/upload.h"

enum { SENDERS = 4, MOST_WINDOWS = 10000 };

struct flood {
  const struct xt_sidecar *server;
  atomic_int next_window, accepted_count;
  bool accepted[MOST_WINDOWS];
};

static void *upload_until_refused(void *context) {
  struct flood *flood = context;
  for (int window; (window = flood->next_window++) < MOST_WINDOWS; flood->accepted_count++) {
    if (xt_upload(flood->server, .window = window, .value = window + 1, .padding = 20000).status !=
        200) {
      break;
    }
    flood->accepted[window] = true;
  }
  return NULL;
}

static const char *database_in(const char *folder) {
  return xt_format("%s/profiles.db", folder);
}

static const char *run_sql(const char *folder, const char *sql) {
  sqlite3 *db;
  sqlite3_stmt *row;
  cr_assert_eq(sqlite3_open(database_in(folder), &db), SQLITE_OK);
  cr_assert_eq(sqlite3_prepare_v2(db, sql, -1, &row, NULL), SQLITE_OK, "%s", sqlite3_errmsg(db));
  const char *text =
      sqlite3_step(row) == SQLITE_ROW ? xt_format("%s", sqlite3_column_text(row, 0)) : "";
  sqlite3_finalize(row);
  sqlite3_close(db);
  return text;
}

Test(storage, kill_9_loses_nothing_that_was_accepted) {
  const char *data = xt_temp_dir();
  struct flood *flood = xt_alloc(sizeof *flood);
  for (int round = 1; round <= 5; round++) {
    flood->server = xt_serve(.data = data);
    int enough = flood->accepted_count + 7 * round;
    pthread_t senders[SENDERS];
    for (int i = 0; i < SENDERS; i++)
      pthread_create(&senders[i], NULL, upload_until_refused, flood);
    xt_wait_until(flood->accepted_count >= enough);
    xt_stop(flood->server->run, SIGKILL);
    for (int i = 0; i < SENDERS; i++) pthread_join(senders[i], NULL);
  }

  struct xt_sidecar *server = xt_serve(.data = data);
  json_t *list = json_object_get(xt_get_json(server, "/api/profiles?limit=99999"), "profiles");
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_int_t id = json_integer_value(json_object_get(json_array_get(list, i), "id"));
    struct xt_profiles *profile = xt_get_profile(server, xt_format("/api/profiles/%lld", id));
    flood->accepted[xt_sum(profile, "calls") - 1] = false;
  }
  for (int i = 0; i < MOST_WINDOWS; i++) cr_assert_not(flood->accepted[i], "lost window %d", i);
  xt_stop_sidecar(server);
  cr_expect_str_eq(run_sql(data, "PRAGMA integrity_check"), "ok");
}

Test(storage, a_killed_servers_socket_file_is_replaced) {
  const char *listen = xt_format("unix:%s", xt_socket_path());
  xt_stop(xt_serve(.listen = listen)->run, SIGKILL);
  struct xt_sidecar *server = xt_serve(.listen = listen);
  xt_upload_ok(server, 0);
  xt_stop_sidecar(server);
}

static void expect_refused_untouched(const char *data, const char *reason) {
  size_t size;
  size_t size_after;
  const char *before = xt_read_file(database_in(data), &size);
  xt_expect_contains(xt_serve_fails(.data = data)->err, reason);
  const char *after = xt_read_file(database_in(data), &size_after);
  cr_expect(size == size_after && memcmp(before, after, size) == 0);
}

Test(storage, a_newer_or_foreign_file_is_refused_and_not_touched) {
  struct xt_sidecar *server = xt_serve(0);
  xt_upload_ok(server, 0);
  xt_expect_contains(xt_serve_fails(.data = server->data)->err, "another server");
  xt_stop_sidecar(server);
  run_sql(server->data, "PRAGMA user_version = 1000");
  expect_refused_untouched(server->data, "a newer xray-agent wrote it (schema 1000");

  const char *foreign = xt_temp_dir();
  run_sql(foreign, "CREATE TABLE notes (text)");
  expect_refused_untouched(foreign, "another program's");

  char *junk = xt_format("%s", xt_temp_file("profiles.db", xt_format("%2000s", "junk")));
  *strrchr(junk, '/') = '\0';
  expect_refused_untouched(junk, "not a database");
}

/* One for each schema that was ever released: see testdata/README.md. */
Test(storage, a_database_of_schema_1_opens) {
  const char *data = xt_temp_dir();
  xt_run("install", .args = XT_LIST("-m", "600", xt_path("tests/sidecar/testdata/schema-1.db"),
                                    database_in(data)));
  struct xt_sidecar *server = xt_serve(.data = data, .args = XT_LIST("--max-age", "36500d"));
  xt_wait_for_output(server->run,
                     "2 uploads wait for --forward xray=unix:///tmp/xray-agent-fixture/");
  cr_expect_eq(xt_stored(server, "service=shop&version=1.0&env=test&type=wall-time"), 2);
  xt_expect_answer(xt_get(server, "/api/profiles?limit=1"), 200, "\"calls\":5,");
  xt_expect_answer(xt_get(server, "/api/profiles?limit=1"), 200, "\"rss_bytes\":4096");
  struct xt_profiles *merged = xt_get_profile(server, "/api/merged");
  xt_expect_sum(merged, 3 + 5, "calls", .stack = "main;work");
  xt_expect_sum(merged, 5, "heap-live-size");
  xt_upload_ok(server, .window = 2);
  cr_expect_eq(xt_stored(server, "after=2"), 1);
  xt_stop_sidecar(server);
}

Test(storage, the_size_limit_drops_the_oldest_and_counts_those_unsent) {
  struct xt_collector *dead = xt_collector_refusing(XT_TCP);
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST("--max-size", "1MiB", "--forward", xt_format("xray=%s", dead->url)));
  for (int i = 0; i < 20; i++) xt_upload_ok(server, .window = i, .padding = 100000);
  int64_t kept = (int64_t)xt_stored(server, "");
  cr_expect(kept >= 6 && kept <= 10, "kept %jd", (intmax_t)kept);
  cr_expect_eq(xt_stored(server, xt_format("after=%jd", (intmax_t)(20 - kept))), (size_t)kept);
  cr_expect_leq(xt_metric(server, "store_bytes"), 1 << 20);
  cr_expect_eq(xt_metric(server, "store_evicted_total"), 20 - kept);
  cr_expect_eq(xt_metric(server, "forward_dropped_total"), 20 - kept);
  cr_expect_eq(xt_metric(server, "forward_waiting"), kept);
  xt_wait_for_output(server->run, "unsent");
  xt_expect_answer(xt_upload(server, .padding = 600000), 413, "--max-size");

  xt_collector_listen(dead);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_request_count(dead), (size_t)kept);
}

Test(storage, the_age_limit_drops_uploads_and_their_processes_but_never_reuses_an_id) {
  struct xt_collector *alive = xt_collector(XT_TCP);
  const char *const *forward = XT_LIST("--forward", xt_format("xray=%s", alive->url));
  struct xt_sidecar *server = xt_serve(.args = forward);
  xt_upload_ok(server, 0);
  xt_stop_sidecar(server);

  server = xt_serve(.data = server->data, .args = xt_join(forward, XT_LIST("--max-age", "1s")));
  xt_wait_until(xt_stored(server, "") == 0);
  cr_expect_eq(xt_metric(server, "store_expired_total"), 1);
  cr_expect_eq(xt_metric(server, "forward_dropped_total"), 0);
  xt_stop_sidecar(server);
  cr_expect_str_eq(run_sql(server->data, "SELECT count(*) FROM processes"), "0");

  server = xt_serve(.data = server->data);
  xt_upload_ok(server, 0);
  xt_expect_answer(xt_get(server, "/api/profiles/1"), 404, "no profile 1");
  cr_expect_eq(xt_stored(server, "after=1"), 1);
  xt_stop_sidecar(server);
}

static void limit_file_size(const struct xt_sidecar *server, rlim_t bytes) {
  struct rlimit limit = {bytes, RLIM_INFINITY};
  cr_assert_eq(prlimit(server->run->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

/* A limit on the size of files fills the disk for one process, and needs no privileges. */
Test(storage, a_full_disk_gets_a_507_and_recovers) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST("--forward", xt_format("xray=%s", collector->url)));
  limit_file_size(server, 200000);
  size_t accepted = 0;
  for (int refusals = 0; refusals < 3;) {
    struct xt_answer answer = xt_upload(server, .window = (int)accepted, .padding = 50000);
    cr_assert(accepted < 20 && (answer.status == 200 || answer.status == 507), "%s", answer.body);
    accepted += answer.status == 200;
    refusals = answer.status == 200 ? 0 : refusals + 1;
  }
  cr_expect_gt(accepted, 0);
  cr_expect_eq(xt_get(server, "/readyz").status, 503);
  cr_expect_eq(xt_get(server, "/healthz").status, 200);
  cr_expect_eq(xt_stored(server, ""), accepted);
  xt_wait_until(xt_metric(server, "forward_waiting") == 0);

  limit_file_size(server, RLIM_INFINITY);
  xt_wait_until(xt_get(server, "/readyz").status == 200);
  xt_upload_ok(server, .window = (int)accepted, .padding = 50000);
  cr_expect_eq(xt_stored(server, ""), accepted + 1);
  xt_stop_sidecar(server);
  cr_expect_eq(xt_request_count(collector), accepted + 1);
  cr_expect_str_eq(run_sql(server->data, "PRAGMA integrity_check"), "ok");
}
