
#include <signal.h>

#include "analysis/testing/sketch.h"
#include "base/version.h"
#include "tests/cli/cli.h"

/* Five minutes of a service with one stall and one leak, all in a function of this name. */
static const char *profiles_of(const char *name) {
  const char *folder = xt_temp_dir();
  const char *stack = xt_format("main;handle;%s", name);
  for (int minute = 0; minute < 5; minute++) {
    struct xa_profile *window = xt_sketch(42, minute);
    xt_put(window, "calls", stack, 1000, xt_format("endpoint=/%s", name));
    xt_put(window, "wall-time", stack, XA_SECOND, xt_format("endpoint=/%s", name));
    xt_put(window, "wall-time", "main", 3 * XA_SECOND);
    xt_put(window, "calls", "hash", 2000000, "mode=counted");
    xt_put_latency(window, name, 1000, 999);
    xt_put_slow_call(window, stack, 7, 0, 20 * XA_MILLISECOND);
    xt_put_live(window, stack, (minute + 1) * 2048, minute + 1, 64);
    xt_save(window, folder, xt_format("%d.pb.gz", minute));
  }
  return folder;
}

Test(reports, top_is_an_aligned_table_in_human_units) {
  struct xt_run *run = xt_succeeded(cli("top", profiles_of("save")));
  xt_expect_contains(run->out,
                     "wall-time: 20.0 s in all\n"
                     "  SELF      %   TOTAL       %       CALLS  PER CALL  MODE     FUNCTION\n"
                     "15.0 s  75.0%  20.0 s  100.0%                                 main\n"
                     "5.00 s  25.0%  5.00 s   25.0%       5,000   1.00 ms  timed    save\n"
                     "  0 ns   0.0%  5.00 s   25.0%                                 handle\n"
                     "     -              -          10,000,000            counted  hash\n");
  cr_expect_str_empty(run->err);
}

Test(reports, each_report_gives_the_known_answer_as_json) {
  const char *folder = profiles_of("save");
  json_t *top = json_of(cli("top", "--json", "-t", "heap-live-size", folder));
  cr_expect_eq(number_at(top, "total"), 5 * 2048);
  json_t *latency = json_of(cli("latency", folder, "--json"));
  cr_expect_eq(number_at(latency, "functions.0.p999_ns"), 1000);
  cr_expect_eq(number_at(latency, "functions.0.max_ns"), 20 * XA_MILLISECOND);
  json_t *slow = json_of(cli("slow", "--json", folder));
  cr_expect_str_eq(text_at(slow, "functions.0.calls.0.stack.2.function"), "main");
  json_t *leaks = json_of(cli("leaks", "--json", folder));
  cr_expect_eq(number_at(leaks, "heaps.0.stacks.0.bytes_per_minute"), 2048);
  json_t *summary = json_of(cli("summary", "--json", folder));
  xt_expect_contains(text_at(summary, "findings.0.headline"), "save grows by 2.00 KiB a minute");
  xt_expect_contains(text_at(summary, "findings.1.headline"), "save took 20.0 ms");
}

static int64_t wall_seconds(const char *flag, const char *value) {
  struct xt_run *run = xt_run(XRAY_AGENT, .env = XT_LIST("TZ=XXX-2"),
                              .args = XT_LIST("top", "--json", flag, value, profiles_of("save")));
  return number_at(json_of(run), "total") / XA_SECOND;
}

/* The first window starts at 2027-01-15 08:00 UTC. */
Test(reports, filters_by_label_and_time) {
  cr_expect_eq(wall_seconds("--label", "endpoint=/save"), 5);
  cr_expect_eq(wall_seconds("--since", "2027-01-15T08:03:00Z"), 8);
  cr_expect_eq(wall_seconds("--since", "2027-01-15T09:03:00+01:00"), 8);
  cr_expect_eq(wall_seconds("--until", "2027-01-15 10:01"), 4);
  cr_expect_eq(wall_seconds("--until", "@1800000120"), 8);
  xt_expect_contains(cli("top", "-l", "endpoint=/x", profiles_of("save"))->err, "'/save'");
  expect_failure(cli("top", "--service", "bank", profiles_of("save")), 1, "leave out all 5");
}

Test(reports, control_characters_never_reach_the_output) {
  const char *folder = profiles_of("a\033]0\a\r\n\302\233\342\200\256z");
  for (const char *const *name = XT_LIST("summary", "top", "latency", "slow", "leaks"); *name;
       name++) {
    const char *text = xt_succeeded(cli(*name, folder))->out;
    xt_expect_contains(text, "a\\x1b]0\\x07\\x0d\\x0a\\xc2\\x9b\\xe2\\x80\\xaez");
    text = xt_format("%s%s", text, xt_succeeded(cli(*name, "--json", folder))->out);
    cr_expect(!strpbrk(text, "\033\a\r") && !strstr(text, "\302\233"), "%s", *name);
  }
  expect_failure(cli("top", "/no/\033[2J"), 1, "/no/\\x1b[2J: No such file");
}

Test(reports, colour_is_for_terminals) {
  const char *line = xt_format("%s slow %s", xt_path(XRAY_AGENT), profiles_of("save"));
  const char *const *on_terminal = XT_LIST("-qec", line, "/dev/null");
  xt_expect_contains(xt_run("script", .args = on_terminal, .env = XT_LIST("TERM=xterm"))->out,
                     "\033[1;31m1. save");
  cr_expect_null(strchr(
      xt_run("script", .args = on_terminal, .env = XT_LIST("TERM=xterm", "NO_COLOR=1"))->out, 033));
}

Test(reports, bad_files_are_named_and_the_rest_are_read) {
  const char *folder = profiles_of("save");
  xt_run(
      "sh", .directory = folder,
      .args = XT_LIST("-ec",
                      "head -c 100 0.pb.gz > cut.pb.gz; : > empty.pb.gz; echo hello > text.pprof;"
                      "head -c 1M /dev/zero | gzip > mib;"
                      "for i in $(seq 200); do cat mib; done > bomb.pb.gz;"
                      "truncate -s 1G huge.pb.gz; mkfifo pipe.pb.gz; ln -s . loop;"
                      "echo half > .partial.pb.gz; gunzip < 1.pb.gz > plain.pb; rm 1.pb.gz"));
  struct xt_run *run = cli("top", "--json", folder);
  for (const char *const *name =
           XT_LIST("cut.pb.gz: ", "empty.pb.gz: ", "text.pprof: ", "bomb.pb.gz: ", "huge.pb.gz: ");
       *name; name++) {
    expect_failure(run, 1, *name);
  }
  cr_expect_eq(xt_count(run->err, "\n"), 5, "%s", run->err);
  cr_expect_eq(xt_count(run->err, "128 MiB"), 2, "%s", run->err);
  cr_expect_eq(number_at(json_of(run), "input.profiles"), 5);
}

Test(reports, reads_standard_input_and_reports_a_full_disk) {
  const char *top =
      xt_format("cat %s/0.pb.gz | %s top -", profiles_of("save"), xt_path(XRAY_AGENT));
  xt_expect_contains(xt_run("sh", .args = XT_LIST("-c", top))->out, "1 profile of shop, pid 42");
  expect_failure(xt_try("sh", .args = XT_LIST("-c", xt_format("%s > /dev/full", top))), 1,
                 "cannot write");
}

Test(reports, mistakes_have_status_2_and_missing_data_status_1) {
  const char *folder = profiles_of("save");
  expect_failure(xt_try(XRAY_AGENT), 2, "Commands:");
  expect_failure(cli("tpo"), 2, "unknown command 'tpo'");
  expect_failure(cli("top"), 2, "name a profile");
  expect_failure(cli("top", "--nope", folder), 2, "unknown option --nope");
  expect_failure(cli("top", folder, "-n"), 2, "--limit needs a value");
  expect_failure(cli("top", "-n", "-1", folder), 2, "--limit takes a number");
  expect_failure(cli("top", "--json=1", folder), 2, "--json takes no value");
  expect_failure(cli("top", "--sort", "size", folder), 2, "--sort takes");
  expect_failure(cli("top", "--label", "endpoint", folder), 2, "KEY=VALUE");
  expect_failure(cli("top", "--since", "yesterday", folder), 2, "--since takes");
  expect_failure(cli("top", "--since", "2026-02-31", folder), 2, "--since takes");
  expect_failure(cli("top", "--type", "cpu", folder), 1, "they have calls, wall-time");
  expect_failure(cli("top", xt_temp_dir()), 1, "found no profiles");
}

Test(reports, a_server_gives_the_same_report_as_its_files) {
  const char *folder = profiles_of("save");
  const char *const *token = XT_LIST("XRAY_AGENT_TOKEN=open-sesame-open-sesame");
  struct xt_run *server = xt_start(
      XRAY_AGENT, .args = XT_LIST("serve", "--listen", "127.0.0.1:0", folder), .env = token);
  xt_wait_for_output(server, "\n");
  const char *address = xt_wait_for_output(server, "http://");
  const char *url = xt_format("http://%.*s", (int)strcspn(address, " \n"), address);
  for (const char *const *name = XT_LIST("summary", "leaks"); *name; name++) {
    struct xt_run *run =
        xt_run(XRAY_AGENT, .args = XT_LIST(*name, "--since", "@1800000060", url), .env = token);
    cr_expect_str_eq(run->out, cli(*name, "--since", "@1800000060", folder)->out);
  }
  xt_succeeded(xt_stop(server, SIGTERM));
}

Test(reports, a_server_that_refuses_or_is_not_ours_is_explained) {
  struct xt_collector *server = xt_collector(XT_TCP);
  xt_reply_next(server, .status = 401, .body = "{\"error\":\"wrong token\"}");
  expect_failure(xt_try(XRAY_AGENT, .args = XT_LIST("top", "--service", "a b", server->url),
                        .env = XT_LIST("XRAY_AGENT_TOKEN=sesame")),
                 1, "HTTP 401: wrong token");
  cr_expect_str_eq(xt_header(xt_request(server, 0), "Authorization"), "Bearer sesame");
  cr_expect_str_eq(xt_parameter(xt_request(server, 0), "service"), "a b");
  expect_failure(cli("top", server->url), 1, "not an xray-agent server");
  expect_failure(cli("top", xt_collector_refusing(XT_TCP)->url), 1, "connect");
}

Test(reports, help_manual_and_completions_know_every_flag) {
  cr_expect_str_eq(xt_succeeded(cli("--version"))->out, "xray-agent " XA_VERSION "\n");
  xt_expect_contains(xt_succeeded(cli("top", "--help"))->out, "  -t, --type TYPE  ");
  struct xt_run *manual = xt_run(
      "groff", .args = XT_LIST("-man", "-Tascii", "-P-cbou", "-ww", xt_path("cli/xray-agent.1")));
  xt_expect_contains(manual->out, "-t, --type TYPE");
  cr_expect_str_empty(manual->err);
  const char *complete = xt_format(
      "source %s; COMP_WORDS=(xray-agent top --s); COMP_CWORD=2; _xray_agent xray-agent --s top;"
      "echo ${COMPREPLY[@]}; COMP_CWORD=1; _xray_agent xray-agent l xray-agent; echo "
      "${COMPREPLY[@]}",
      xt_path("cli/xray-agent.bash"));
  cr_expect_str_eq(xt_run("bash", .args = XT_LIST("-c", complete))->out,
                   "--sort --service --since\nlatency leaks\n");
  xt_run("zsh", .args = XT_LIST("-fn", xt_path("cli/_xray-agent")));
}
