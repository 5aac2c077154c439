#include "examples/service/shop.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xray_agent.h>

#include "examples/service/catalog.h"
#include "examples/service/orders.h"

static void serve_search(const char *query, struct response *response) {
  const char *word = strncmp(query, "q=", 2) == 0 ? query + 2 : "lamp";
  unsigned product = search_catalog(word);
  snprintf(response->body, sizeof response->body, "{\"product\":%u,\"name\":\"%s\"}\n", product,
           product_name(product));
}

static unsigned product_in(const char *query) {
  return strncmp(query, "id=", 3) == 0 ? strtoul(query + 3, NULL, 10) % PRODUCT_COUNT : 0;
}

static void serve_product(const char *query, struct response *response) {
  unsigned product = product_in(query);
  snprintf(response->body, sizeof response->body, "{\"product\":%u,\"etag\":\"%08x\"}\n", product,
           page_etag(product));
}

static void serve_checkout(const char *query, struct response *response) {
  snprintf(response->body, sizeof response->body, "{\"order\":%lu}\n",
           place_order(product_in(query)));
}

static void serve_health(const char *query, struct response *response) {
  (void)query;
  snprintf(response->body, sizeof response->body, "{\"ok\":true}\n");
}

static const struct endpoint {
  const char *path;
  void (*serve)(const char *query, struct response *response);
} endpoints[] = {
    {"/search", serve_search},
    {"/product", serve_product},
    {"/checkout", serve_checkout},
    {"/healthz", serve_health},
};

static const struct endpoint *find_endpoint(const char *path, size_t length) {
  for (size_t i = 0; i < sizeof endpoints / sizeof endpoints[0]; i++) {
    if (strncmp(endpoints[i].path, path, length) == 0 && !endpoints[i].path[length]) {
      return &endpoints[i];
    }
  }
  return NULL;
}

void shop_open(void) {
  load_catalog();
}

static void handle_request(const struct endpoint *endpoint, const char *query,
                           struct response *response) {
  response->status = 200;
  endpoint->serve(query, response);
}

void route_request(const char *target, struct response *response) {
  size_t length = strcspn(target, "?");
  const struct endpoint *endpoint = find_endpoint(target, length);
  if (!endpoint) {
    *response = (struct response){404, "{\"error\":\"try /search, /product or /checkout\"}\n"};
    return;
  }
  /* The label and the span are all that the shop knows of the profiler, and both are optional.
   * A real service would take the span from its tracer. */
  static atomic_ulong last_span;
  unsigned long span = atomic_fetch_add(&last_span, 1) + 1;
  xray_agent_set_span(span, span);
  xray_agent_set_label("endpoint", endpoint->path);
  handle_request(endpoint, target + length + (target[length] == '?'), response);
  xray_agent_clear_labels();
  xray_agent_set_span(0, 0);
}
