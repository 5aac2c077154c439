/* The flame graph is a canvas, so these read it as a user does: by pointing, and by colour. */
#include <stdlib.h>

#include "tests/web/support/browser.h"
#include "tests/web/support/shop.h"

enum { ROW_HEIGHT = 22 };

TestSuite(flame, .fini = xt_expect_no_complaints);

static struct xt_spot frame(int row, double across) {
  return (struct xt_spot){"canvas", across, (row + 0.5) * ROW_HEIGHT};
}

static const char *tooltip_of(int row, double across) {
  xt_point(frame(row, across));
  return xt_shown(".tooltip");
}

/* Red less blue, above the frame's text. */
static long warmth_of(int row, double across) {
  return strtol(xt_js("((canvas) => { const [red, , blue] = canvas.getContext('2d')"
                      ".getImageData(canvas.width * %f, %d, 1, 1).data; return red - blue; })"
                      "(document.querySelector('canvas'))",
                      across, row * ROW_HEIGHT + 1),
                NULL, 10);
}

Test(flame, zooms_searches_and_inverts) {
  struct xt_sidecar *server = xt_serve_shop(1);
  xt_visit(server->url, "view=flame");
  xt_expect_same(tooltip_of(2, 0.82), "handle Total 80.0 s (83.3%) Self 8.00 s (8.3%)");
  xt_expect_contains(tooltip_of(2, 0.85), "load Total 16.0 s");
  xt_expect_contains(tooltip_of(3, 0.49), "parse Total 48.0 s");
  xt_expect_contains(tooltip_of(3, 0.51), "render Total 24.0 s");
  xt_expect_same(tooltip_of(3, 0.8), "");

  xt_click_spot(frame(2, 0.9));
  xt_wait_until(strstr(tooltip_of(3, 0.001), "parse Total 16.0 s"));
  xt_reopen();
  xt_expect_same(xt_shown("#zoomed"), "load 16.0 s (16.7%)");
  xt_expect_contains(tooltip_of(3, 0.001), "parse Total 16.0 s");

  xt_visit(server->url, "view=flame");
  xt_click("input");
  xt_type("l"); /* In handle and load, which hold everything between them. */
  xt_expect_same(xt_shown("#matches"), "2 functions match: 96.0 s (100.0%)");
  xt_type("oa");
  xt_expect_same(xt_shown("#matches"), "1 function matches: 16.0 s (16.7%)");
  cr_expect_lt(warmth_of(2, 0.9), -20);
  cr_expect_lt(labs(warmth_of(2, 0.5)), 8);

  xt_click("#invert");
  xt_reopen();
  xt_expect_same(tooltip_of(1, 0.65), "parse Self 64.0 s (66.7%)");
  xt_expect_same(tooltip_of(2, 0.49), "handle Through this caller 48.0 s (50.0%)");
  xt_expect_same(tooltip_of(2, 0.51), "load Through this caller 16.0 s (16.7%)");

  xt_choose("type", "heap-live-size");
  xt_expect_same(xt_shown(".summary h2"), "Live heap 72.0 MiB");
}

Test(flame, compares_versions_and_ranges) {
  struct xt_sidecar *server = xt_serve_shop(2);
  xt_visit(server->url, "view=flame");
  xt_choose("compare", "version 1");
  xt_reopen();
  xt_expect_same(tooltip_of(3, 0.1), "parse Now 2.40 min Baseline 48.0 s Change +96.0 s (+200.0%)");
  xt_expect_same(xt_shown("tbody tr"), "parse 64.0 s 2.67 min +96.0 s +150.0%");
  cr_expect_gt(warmth_of(3, 0.1), 40);
  cr_expect_lt(labs(warmth_of(2, 0.95)), 4);
  xt_choose("scale", "share");
  cr_expect_lt(warmth_of(2, 0.95), -40);

  xt_visit(server->url, "view=flame");
  xt_choose("compare", "range");
  xt_expect_same(xt_shown("tbody tr"), "parse 64.0 s 2.67 min +96.0 s +150.0%");
  xt_drag(".plot", 0.01, 0.11, XT_SHIFT); /* A quarter as long, which changes no rate. */
  xt_expect_shown(".scope", "Baseline: Sep 21, 14:13:20 – 14:15:20 · 2 profiles");
  xt_expect_same(xt_shown("tbody tr"), "parse 64.0 s 2.67 min +96.0 s +150.0%");
  xt_choose("scale", "sum");
  xt_expect_shown("tbody tr", "parse 16.0 s 2.67 min");

  xt_choose("type", "heap-live-size");
  xt_expect_same(xt_shown("tbody tr"), "remember 2.00 MiB 8.00 MiB +6.00 MiB +300.0%");
}
