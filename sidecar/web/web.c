#include "sidecar/web/web.h"

#include <string.h>

#include "sidecar/routes/query.h"
#include "sidecar/web/files.h"
#include "sidecar/web/timeline.h"
#include "sidecar/web/views.h"

/* With no trusted types, the browser refuses to parse any string as markup, so a name that came
 * from a profile stays text even if the page has a bug. */
#define POLICY                                                                                    \
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " \
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                                 \
  "require-trusted-types-for 'script'; trusted-types 'none'"

static const char *media_type(const char *name) {
  static const char *const types[][2] = {
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".svg", "image/svg+xml"},
  };
  const char *extension = strrchr(name, '.');
  for (size_t i = 0; extension && i < XA_LENGTH(types); i++) {
    if (strcmp(extension, types[i][0]) == 0) return types[i][1];
  }
  return "application/octet-stream";
}

static void send_file(struct xa_incoming *request, const char *name) {
  const struct xa_web_file *file = xa_web_files;
  while (file->name && strcmp(file->name, name) != 0) file++;
  if (file->name) {
    xa_respond_static(request, media_type(name), file->content, file->size);
    xa_respond_header(request, "Content-Security-Policy", POLICY);
  } else {
    struct xa_fault fault;
    xa_fail(&fault, XA_NOT_FOUND, "there is nothing at %.200s", request->path);
    xa_respond_fault(request, &fault);
  }
}

static void send_page(struct xa_incoming *request) {
  send_file(request, "index.html");
}

static void send_part(struct xa_incoming *request) {
  send_file(request, request->rest);
}

/* What the page polls: it changes when a chosen profile arrives or is dropped. */
static void send_census(struct xa_incoming *request) {
  struct xa_selection selection = {0};
  struct xa_census census;
  struct xa_fault fault;
  if (xa_query_selection(request, &selection, &fault) &&
      xa_catalog_count(request->context, &selection, &census, &fault)) {
    xa_respond_json(request, json_pack("{sI sI}", "count", (json_int_t)census.count, "newest_id",
                                       (json_int_t)census.newest_id));
  } else {
    xa_respond_fault(request, &fault);
  }
}

const struct xa_route xa_web_routes[] = {
    {.method = "GET", .path = "/", .handle = send_page},
    {.method = "GET", .path = "/page/*", .handle = send_part},
    {.method = "GET", .path = "/api/census", .handle = send_census},
    {.method = "GET", .path = "/api/timeline", .handle = xa_web_send_timeline},
    {.method = "GET", .path = "/api/views/*", .handle = xa_web_send_view},
    {0},
};
