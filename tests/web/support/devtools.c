#include "tests/web/support/devtools.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "tests/support/run.h"

static struct {
  struct xt_run *run;
  int to, from;
  const char *session;
  int last_id;
  struct xa_buffer unread, complaints;
} browser;

static void start_browser(void) {
  const char *folder = xt_temp_dir();
  const char *to = xt_format("%s/to", folder);
  const char *from = xt_format("%s/from", folder);
  cr_assert(mkfifo(to, 0600) == 0 && mkfifo(from, 0600) == 0);
  browser.run = xt_start(
      "sh",
      .args = XT_LIST("-c", "exec \"$@\" 3<to 4>from", "sh", xt_path("chromium-headless-shell"),
                      "--remote-debugging-pipe", "--user-data-dir=profile", "--disable-gpu",
                      "--disable-dev-shm-usage", "--window-size=1280,1000",
                      /* Its sandbox refuses root, and containers. It loads only our own page. */
                      "--no-sandbox",
                      /* No name or address resolves but the one that the tests' servers use. */
                      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                      "--no-proxy-server", "--disable-background-networking"),
      .env = XT_LIST("TZ=UTC",
                     "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:"),
      .directory = folder, .time_limit_ns = 4 * XT_PATIENCE);
  browser.to = open(to, O_WRONLY | O_CLOEXEC);
  browser.from = open(from, O_RDONLY | O_CLOEXEC);
  cr_assert(browser.to >= 0 && browser.from >= 0);
}

/* A NUL ends each message. */
static json_t *receive(void) {
  struct xa_buffer *unread = &browser.unread;
  while (!unread->data || strlen(unread->data) == unread->size) {
    struct pollfd ready = {.fd = browser.from, .events = POLLIN};
    char block[1 << 16];
    bool is_ready = poll(&ready, 1, XT_PATIENCE / XA_MILLISECOND) == 1;
    ssize_t size = is_ready ? read(browser.from, block, sizeof block) : 0;
    cr_assert(size > 0, "the browser fell silent: %s", xt_describe(browser.run));
    cr_assert(xa_buffer_append(unread, block, (size_t)size));
  }
  json_t *message = json_loads(unread->data, JSON_ALLOW_NUL, NULL);
  size_t used = strlen(unread->data) + 1;
  unread->size -= used;
  memmove(unread->data, unread->data + used, unread->size + 1);
  cr_assert(message);
  return xt_keep(message);
}

static void note_event(json_t *message) {
  const char *level;
  const char *text;
  json_t *event = json_object_get(message, "params");
  cr_assert(!json_object_get(event, "exceptionDetails"), "the page threw %s", json_dumps(event, 0));
  if (json_unpack(event, "{s{ss ss}}", "entry", "level", &level, "text", &text) == 0 &&
      strcmp(level, "error") == 0) {
    xa_buffer_printf(&browser.complaints, "%s\n", text);
  }
}

static json_t *call(const char *method, json_t *parameters) {
  json_t *request = json_pack("{si ss so ss*}", "id", ++browser.last_id, "method", method, "params",
                              parameters, "sessionId", browser.session);
  cr_assert(request, "bad parameters for %s", method);
  const char *text = xt_keep(json_dumps(xt_keep(request), JSON_COMPACT));
  cr_assert(dprintf(browser.to, "%s%c", text, '\0') > 0);
  for (;;) {
    json_t *message = receive();
    if (json_integer_value(json_object_get(message, "id")) == browser.last_id) {
      return json_object_get(message, "result");
    }
    note_event(message);
  }
}

static void open_tab(void) {
  json_t *tab = call("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
  json_t *session =
      call("Target.attachToTarget",
           json_pack("{sO sb}", "targetId", json_object_get(tab, "targetId"), "flatten", true));
  browser.session = json_string_value(json_object_get(session, "sessionId"));
  cr_assert(browser.session && call("Runtime.enable", json_object()) &&
            call("Log.enable", json_object()));
}

json_t *xt_devtools(const char *method, const char *format, ...) {
  if (!browser.run) {
    start_browser();
    open_tab();
  }
  va_list arguments;
  va_start(arguments, format);
  json_t *parameters = json_vpack_ex(NULL, 0, format, arguments);
  va_end(arguments);
  return call(method, parameters);
}

const char *xt_devtools_complaints(void) {
  const char *complaints = xt_format("%s", browser.complaints.data ? browser.complaints.data : "");
  xa_buffer_free(&browser.complaints);
  return complaints;
}
