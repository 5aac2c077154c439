#include "tests/web/support/browser.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/web/support/devtools.h"

enum { MOST_TABS = 100 };

/* As a JavaScript string. */
static const char *quoted(const char *text) {
  return xt_keep(json_dumps(xt_keep(json_string(text)), JSON_ENCODE_ANY));
}

const char *xt_js(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *code;
  cr_assert(vasprintf(&code, format, arguments) >= 0);
  va_end(arguments);
  json_t *answer = xt_devtools(
      "Runtime.evaluate", "{ss sb}", "expression",
      xt_format("(async () => String(await (%s)))()", (char *)xt_keep(code)), "awaitPromise", true);
  const char *text = "";
  cr_assert(json_unpack(answer, "{s{ss}}", "result", "value", &text) == 0, "%s gave %s", code,
            json_dumps(answer, 0));
  return text;
}

/* Two frames pass first, in which events arrive and charts learn their widths. */
static void settle(void) {
  xt_wait_until(
      strcmp(xt_js("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame("
                   "() => done(document.querySelector('main')?.ariaBusy))))"),
             "false") == 0);
}

void xt_navigate(const char *url) {
  cr_assert(xt_devtools("Page.navigate", "{ss}", "url", url));
}

void xt_visit(const char *server_url, const char *query) {
  xt_navigate(xt_format("%s/?%s", server_url, query));
  settle();
}

void xt_reopen(void) {
  const char *url = xt_js("location.href");
  xt_navigate("about:blank");
  xt_navigate(url);
  settle();
}

void xt_go_back(void) {
  xt_js("new Promise((done) => { addEventListener('popstate', done); history.back(); })");
  settle();
}

const char *xt_shown(const char *selector) {
  return xt_js(
      "new Promise(requestAnimationFrame).then(() => [...document.querySelectorAll(%s)]"
      ".filter((each) => each.checkVisibility())"
      ".map((each) => each.innerText.replace(/\\s+/g, ' ').trim()).join(' | '))",
      quoted(selector));
}

const char *xt_in_address(const char *name) {
  return xt_js("new URLSearchParams(location.search).get(%s) ?? ''", quoted(name));
}

static void use_mouse(const char *event, struct xt_spot spot, int buttons, int keys) {
  const char *place = xt_js(
      "((element) => { element.scrollIntoView({block: 'nearest'});"
      " const box = element.getBoundingClientRect();"
      " return [box.left + box.width * %f, box.top + %f].join(' '); })(document.querySelector(%s))",
      spot.across, spot.down, quoted(spot.selector));
  char *rest;
  double x = strtod(place, &rest);
  bool is_idle = !buttons && strcmp(event, "mouseMoved") == 0;
  cr_assert(xt_devtools("Input.dispatchMouseEvent", "{ss sf sf ss si si si}", "type", event, "x", x,
                        "y", strtod(rest, NULL), "button", is_idle ? "none" : "left", "buttons",
                        buttons, "clickCount", 1, "modifiers", keys));
}

void xt_point(struct xt_spot spot) {
  use_mouse("mouseMoved", spot, 0, XT_NO_KEYS);
}

void xt_click_spot(struct xt_spot spot) {
  use_mouse("mousePressed", spot, 1, XT_NO_KEYS);
  use_mouse("mouseReleased", spot, 0, XT_NO_KEYS);
  settle();
}

void xt_click(const char *selector) {
  xt_click_spot((struct xt_spot){selector, 0.5, 6});
}

void xt_drag(const char *selector, double from, double to, int keys) {
  use_mouse("mousePressed", (struct xt_spot){selector, from, 10}, 1, keys);
  use_mouse("mouseMoved", (struct xt_spot){selector, to, 10}, 1, keys);
  use_mouse("mouseReleased", (struct xt_spot){selector, to, 10}, 0, keys);
  settle();
}

static void send_key(const char *key) {
  /* The browser's own actions go by the key's code, and by the text that it types. */
  static const struct {
    const char *name, *text;
    int code;
  } keys[] = {{"Tab", "", '\t'}, {"Enter", "\r", '\r'}, {"ArrowDown", "", 40}};
  const char *text = strlen(key) == 1 ? key : "";
  int code = 0;
  for (size_t i = 0; i < XA_LENGTH(keys); i++) {
    if (strcmp(keys[i].name, key) == 0) text = keys[i].text, code = keys[i].code;
  }
  cr_assert(xt_devtools("Input.dispatchKeyEvent", "{ss ss ss si}", "type", "keyDown", "key", key,
                        "text", text, "windowsVirtualKeyCode", code));
  cr_assert(xt_devtools("Input.dispatchKeyEvent", "{ss ss}", "type", "keyUp", "key", key));
}

void xt_press(const char *key) {
  send_key(key);
  settle();
}

void xt_type(const char *text) {
  cr_assert(xt_devtools("Input.insertText", "{ss}", "text", text));
  settle();
}

void xt_tab_to(const char *selector) {
  for (int presses = 0;
       strcmp(xt_js("document.activeElement.matches(%s)", quoted(selector)), "true") != 0;
       presses++) {
    cr_assert(presses < MOST_TABS, "Tab never reaches %s", selector);
    send_key("Tab");
  }
}

void xt_choose(const char *list_name, const char *value) {
  const char *chosen = xt_js(
      "((list) => { list.value = %s; const chosen = list.value;"
      " list.dispatchEvent(new Event('change')); return list.checkVisibility() && chosen; })"
      "(document.querySelector('select[name=%s]'))",
      quoted(value), list_name);
  cr_assert(strcmp(chosen, value) == 0, "the list %s does not offer %s", list_name, value);
  settle();
}

void xt_resize(int width, int height) {
  cr_assert(xt_devtools("Emulation.setDeviceMetricsOverride", "{si si si sb}", "width", width,
                        "height", height, "deviceScaleFactor", 1, "mobile", false));
}

void xt_prefer_scheme(const char *light_or_dark) {
  cr_assert(xt_devtools("Emulation.setEmulatedMedia", "{s[{ss ss}]}", "features", "name",
                        "prefers-color-scheme", "value", light_or_dark));
}

const char *xt_complaints(void) {
  xt_js("'Events that are under way come before this answer.'");
  return xt_devtools_complaints();
}

void xt_expect_no_complaints(void) {
  xt_expect_same(xt_complaints(), "");
}
