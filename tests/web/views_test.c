/* What a user sees and does. shop.h gives the numbers. */
#include <signal.h>

#include "tests/web/support/browser.h"
#include "tests/web/support/shop.h"

#define NAMES "#functions tbody .name"
#define ROW(name) "#functions tr:has(a[title=" name "])"

TestSuite(views, .fini = xt_expect_no_complaints);

Test(views, the_overview_leads_to_the_leak_and_the_stall) {
  struct xt_sidecar *server = xt_serve_shop(1);
  xt_visit(server->url, "");
  xt_expect_shown(".finding.leak h2", "remember grows by 1.00 MiB a minute");
  xt_expect_shown(".finding.stall", "sync took 40.0 ms");
  xt_expect_shown(".finding.stall", "held up handle, which usually takes 100 µs");
  xt_expect_shown("main", "parse 64.0 s 66.7%");
  xt_expect_shown("main", "It lost nothing Cost of timing 0.50% of CPU Memory 2.00 MiB");

  xt_click(".finding.leak .more");
  xt_expect_shown(".figures", "Live heap 72.0 MiB +7.00 MiB RSS 87.0 MiB");
  xt_expect_shown("tr.folds", "remember growing +1.00 MiB");
  xt_expect_shown("tr.folds:has(a[title=warm_cache])", "flat – – 64.0 MiB 1,024");
  xt_expect_same(xt_shown(".stack .name"), "remember | handle | main");
  xt_point((struct xt_spot){".chart", 0.01, 50});
  xt_expect_shown(".tooltip",
                  "RSS 80.0 MiB remember 1.00 MiB warm_cache 64.0 MiB Live heap 65.0 MiB");

  xt_click("nav a[href*=slow]");
  xt_expect_shown("tr.folds", "sync 40.0 ms");
  xt_expect_same(xt_shown(".stack .name"), "sync | render | handle | main");
  xt_expect_shown(".facts", "Thread worker (7) Span 77 Held up handle: 41.0 ms, usually 100 µs");

  struct xa_profile *lossy = xt_shop_window(1, XT_SHOP_WINDOWS);
  xa_profile_add_comment(lossy, "lost_allocation_stacks=1200");
  xt_upload_profile(server, lossy);
  xt_click("nav a");
  xt_expect_shown(".notice", "Incomplete");
  xt_expect_shown("main", "allocation stacks 1,200");
}

Test(views, the_table_sorts_and_opens_a_function) {
  struct xt_sidecar *server = xt_serve_shop(1);
  xt_visit(server->url, "view=functions");
  xt_expect_same(xt_shown(ROW("handle")),
                 "handle timed 8,000 8.00 s 8.3% 80.0 s 83.3% 100 µs 1.00 ms 41.0 ms");
  xt_expect_same(xt_shown(ROW("hash")), "hash counted 8,000,000 – – – – –");
  xt_expect_shown(NAMES, "parse | render | handle");
  xt_click("[data-key='sort Calls']");
  xt_expect_shown(NAMES, "hash | parse | handle | render");
  xt_click("[data-key='sort Calls']");
  xt_reopen();
  xt_expect_same(xt_shown(NAMES), "render | handle | parse | hash | main | load");

  xt_click("a[title=handle]");
  xt_expect_shown(".figures", "p50 100 µs p90 100 µs p99 1.00 ms p99.9 1.00 ms Max 41.0 ms");
  xt_expect_shown("main", "main 80.0 s 100.0%");
  xt_expect_same(xt_shown(".stack .name"), "sync | render | handle | main");
  xt_point((struct xt_spot){"[data-key^=Histogram]", 0.95, 50});
  xt_expect_same(xt_shown(".tooltip"), "About 41.0 ms Calls 8 Slower calls 0 (0.0%)");
  xt_point((struct xt_spot){"[data-key^=Percentiles]", 0.5, 50});
  xt_expect_shown(".tooltip", "max 41.0 ms p99 1.00 ms p50 100 µs Calls 1,000");

  xt_go_back();
  xt_click("a[title=hash]");
  xt_expect_shown("main", "PROFILING_FUNCTIONS_TIMED");
}

static int64_t downloaded_total(const struct xt_sidecar *server, const char *type) {
  const char *path = xt_js("'/' + document.querySelector('a[download]').getAttribute('href')");
  return xt_sum(xt_get_profile(server, path), type);
}

Test(views, filters_and_the_timeline_choose_what_is_shown_shared_and_downloaded) {
  struct xt_sidecar *server = xt_serve_shop(2);
  xt_upload_ok(server, .service = "mail");
  xt_visit(server->url, "view=functions");
  xt_expect_same(xt_in_address("service"), "shop");
  xt_expect_shown(".scope", "16 profiles of 2 processes");

  xt_drag(".plot", 0.27, 0.6, XT_NO_KEYS); /* From the fifth window to the tenth. */
  xt_choose("label", "endpoint=/search");
  xt_reopen();
  xt_expect_shown(".scope", "14:17:20 – 14:23:20 · 6 profiles");
  xt_expect_shown("main", "60.0 s in all");
  xt_choose("label", "");
  cr_expect_eq(downloaded_total(server, "wall-time"), (4 * 12 + 2 * 24) * XA_SECOND);
  xt_choose("process", "1");
  xt_expect_shown(".scope", "4 profiles of shop, pid 100");
  xt_choose("time", "5m");
  xt_expect_shown(".scope", "14:16:20 – 14:21:20 · 5 profiles");

  xt_visit(server->url, "view=flame&type=heap-live-size");
  xt_expect_shown(".scope", "One snapshot of shop, pid 200");
  cr_expect_eq(downloaded_total(server, "heap-live-size"), 72 << 20);
  xt_choose("service", "mail");
  xt_expect_shown(".scope", "of mail");

  xt_visit(server->url, "service=shop&limit=3");
  xt_expect_shown(".notice", "Only the newest 3 of 16 profiles were read");
  xt_click(".notice a");
  xt_expect_shown(".scope", "16 profiles");
  xt_visit(server->url, "service=shop&version=9");
  xt_expect_shown("main", "No profiles match");
}

Test(views, new_uploads_are_followed_until_paused) {
  struct xt_sidecar *server = xt_serve();
  xt_visit(server->url, "view=functions");
  xt_expect_shown(".welcome", xt_format("PROFILING_URL=%s ", server->url));
  xt_upload_profile(server, xt_shop_window(1, 0));
  xt_await_shown(ROW("handle"), "timed 1,000");

  xt_tab_to("a[title=render]");
  xt_upload_profile(server, xt_shop_window(1, 1));
  xt_await_shown(ROW("handle"), "timed 2,000");
  xt_expect_same(xt_shown(":focus"), "render");

  xt_click("#pause");
  xt_upload_profile(server, xt_shop_window(1, 2));
  xt_reopen();
  xt_expect_shown(ROW("handle"), "timed 2,000");
  xt_expect_same(xt_shown(".status"), "Fixed range");
  xt_click("#pause");
  xt_expect_shown(ROW("handle"), "timed 3,000");
}

Test(views, the_keyboard_alone_will_do) {
  struct xt_sidecar *server = xt_serve_shop(1);
  xt_visit(server->url, "");
  xt_tab_to("nav a[href*=flame]");
  xt_press("Enter");
  xt_tab_to(".plot");
  xt_press("ArrowUp");
  xt_expect_shown(".scope", "14:15:20 – 14:19:20 · 4 profiles");
  xt_press("ArrowLeft");
  xt_expect_shown(".scope", "14:14:20 – 14:18:20");
  xt_press("Escape");

  xt_tab_to(".flame");
  xt_press("ArrowDown");
  xt_press("ArrowDown");
  xt_press("ArrowRight");
  xt_expect_shown(".tooltip", "load Total 16.0 s");
  xt_press("ArrowLeft");
  xt_press("Enter");
  xt_expect_shown("#zoomed", "handle");
  xt_press("o");
  xt_expect_shown("h1", "handle");
  xt_tab_to(".chart");
  xt_press("Home");
  xt_expect_shown(".tooltip", "About 100 µs Calls 7,840");
  xt_tab_to(".fold");
  xt_press("Enter");
  xt_expect_same(xt_shown(".stack"), "");

  xt_go_back();
  xt_press("/");
  xt_type("render");
  xt_expect_shown("#matches", "1 function matches");
}

static const char *background(void) {
  return xt_js("getComputedStyle(document.body).backgroundColor");
}

Test(views, files_are_shown_in_a_narrow_dark_window) {
  const char *folder = xt_temp_dir();
  for (int i = 0; i < XT_SHOP_WINDOWS; i++)
    xt_save(xt_shop_window(1, i), folder, xt_format("%d.pb.gz", i));
  struct xt_sidecar *server = xt_serve(.args = XT_LIST(folder));
  xt_resize(360, 700);
  xt_prefer_scheme("dark");
  xt_visit(server->url, "");
  for (int tab = 1; tab <= 5; tab++) {
    xt_click(xt_format("nav a:nth-child(%d)", tab));
    xt_expect_shown(".scope", "8 profiles of shop, pid 100");
    xt_expect_same(
        xt_js("document.documentElement.scrollWidth - document.documentElement.clientWidth"), "0");
  }
  xt_expect_same(background(), "rgb(17, 19, 24)");
  xt_click("#theme");
  xt_reopen();
  xt_expect_same(background(), "rgb(246, 247, 249)");
}

Test(views, the_real_agent_fills_every_view) {
  struct xt_sidecar *server = xt_serve();
  struct xt_run *shop = xt_start(
      "examples/service/shop", .args = XT_LIST("--port", "0", "--load", "4000", "--seconds", "360"),
      .time_limit_ns = 4 * XT_PATIENCE,
      .env = XT_LIST(xt_format("PROFILING_URL=%s", server->url), "DD_SERVICE=shop",
                     "PROFILING_UPLOAD_PERIOD=250ms", "PROFILING_HEAP_LIVE_ENABLED=true",
                     "PROFILING_CPU_ENABLED=true", "PROFILING_ALLOCATION_SAMPLING_DISTANCE=4KiB",
                     "PROFILING_FUNCTIONS_TIMED=handle_request,rotate_journal"));
  xt_visit(server->url, "");
  xt_await_shown(".finding.leak h2", "print_receipt");
  xt_visit(server->url, "view=slow");
  xt_await_shown("tr.folds", "rotate_journal");
  xt_stop(shop, SIGKILL);

  xt_visit(server->url, "view=function&function=handle_request");
  xt_expect_shown("main", "Percentiles over time");
  xt_visit(server->url, "view=flame");
  const char *types[] = {
      "calls",    "wall-time",     "latency-samples", "slow-calls",        "cpu-samples",
      "cpu-time", "alloc-samples", "alloc-size",      "heap-live-samples", "heap-live-size"};
  for (size_t i = 0; i < XA_LENGTH(types); i++) {
    xt_choose("type", types[i]);
    cr_expect(strcmp(xt_js("document.querySelector('canvas')?.height > 30"), "true") == 0,
              "no flame graph of %s", types[i]);
  }
}
