/* A user at the web page, in a real browser that can reach only 127.0.0.1.
 *
 *   xt_visit(server->url, "view=functions");
 *   xt_click("a[title=parse]");
 *   xt_expect_shown("h1", "parse");
 *
 * Each action waits until the page has drawn its result. Selectors are CSS. */
#pragma once

#include <string.h>

#include "tests/support/scratch.h"

enum { XT_NO_KEYS = 0, XT_SHIFT = 8 }; /* As the DevTools protocol numbers them. */

/* Loads an address without expecting our page there. */
void xt_navigate(const char *url);
void xt_visit(const char *server_url, const char *query);

/* Loads the address that the page shows, as whoever it is sent to would. */
void xt_reopen(void);
void xt_go_back(void);

/* Evaluates JavaScript, awaits it, and returns it as text. An exception fails the test. */
const char *xt_js(const char *format, ...) XA_PRINTF(1, 2);

/* The visible text of all that match, with one space for each gap and " | " between elements. */
const char *xt_shown(const char *selector);

/* A parameter of the page's address, or "". */
const char *xt_in_address(const char *name);

/* Where the pointer goes: `across` the element, from 0 to 1, and `down` in pixels. */
struct xt_spot {
  const char *selector;
  double across, down;
};

void xt_point(struct xt_spot spot);
void xt_click_spot(struct xt_spot spot);
void xt_click(const char *selector);
void xt_drag(const char *selector, double from, double to, int keys);

/* A key by its name in KeyboardEvent. */
void xt_press(const char *key);
void xt_type(const char *text);

/* Presses Tab until the focus is on what the selector names. */
void xt_tab_to(const char *selector);
void xt_choose(const char *list_name, const char *value);

void xt_resize(int width, int height);
void xt_prefer_scheme(const char *light_or_dark);

/* The errors that the browser has logged since the last call. */
const char *xt_complaints(void);

/* For the end of a test. */
void xt_expect_no_complaints(void);

#define xt_expect_shown(selector, part) xt_expect_contains(xt_shown(selector), part)

#define xt_expect_same(actual, expected)                                                         \
  do {                                                                                           \
    const char *xt_actual = (actual), *xt_expected = (expected);                                 \
    cr_expect(strcmp(xt_actual, xt_expected) == 0, "%s is\n%s\nand not\n%s", #actual, xt_actual, \
              xt_expected);                                                                      \
  } while (0)

/* For what comes by itself, as after an upload. */
#define xt_await_shown(selector, part) xt_wait_until(strstr(xt_shown(selector), part))
