#include <inttypes.h>
#include <stdio.h>

#include "settings/parse.h"
#include "sidecar/merge/merge.h"
#include "sidecar/routes/query.h"
#include "sidecar/routes/routes.h"
#include "sidecar/store/packing.h"

enum { USUAL_LIST_LIMIT = 1000 };

/* Items become text one by one: a week of them as one JSON tree would take ten times the memory. */
struct listing {
  struct xa_buffer text;
  size_t count, limit;
  bool truncated;
};

static void add_item(struct listing *listing, json_t *item) {
  if (listing->count++ > 0) xa_buffer_append(&listing->text, ",", 1);
  xa_append_json(&listing->text, item);
}

/* As text, because JavaScript's numbers cannot hold it. */
static json_t *time_to_json(int64_t ns) {
  return json_sprintf("%" PRId64, ns);
}

static json_t *describe(int64_t id, const struct xa_identity *who, int64_t start_ns,
                        int64_t end_ns) {
  return json_pack("{sI ss ss ss ss ss ss so so}", "id", (json_int_t)id, "service", who->service,
                   "env", who->env, "version", who->version, "host", who->host, "runtime_id",
                   who->runtime_id, "pid", who->pid, "start_ns", time_to_json(start_ns), "end_ns",
                   time_to_json(end_ns));
}

static json_t *reading_to_json(double value) {
  bool is_whole = value > -1e15 && value < 1e15 && value == (double)(json_int_t)value;
  return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

static bool list_entry(void *listing, const struct xa_entry *entry) {
  const struct xa_summary *summary = &entry->summary;
  json_t *totals = json_object();
  json_t *health = json_object();
  for (size_t i = 0; i < summary->total_count; i++) {
    json_object_set_new(totals, summary->totals[i].type, json_integer(summary->totals[i].value));
  }
  for (size_t i = 0; i < summary->health_count; i++) {
    json_object_set_new(health, summary->health[i].key, reading_to_json(summary->health[i].value));
  }
  json_t *item = describe(entry->id, &entry->identity, entry->start_ns, entry->end_ns);
  json_object_set_new(item, "process", json_integer(entry->process));
  json_object_set_new(item, "name", json_string(entry->name));
  json_object_set_new(item, "size", json_integer((json_int_t)entry->size));
  json_object_set_new(item, "totals", totals);
  json_object_set_new(item, "health", health);
  add_item(listing, item);
  return true;
}

static bool list_sender(void *context, const struct xa_sender *sender) {
  struct listing *listing = context;
  listing->truncated = listing->count == listing->limit;
  if (listing->truncated) return false;
  json_t *item = describe(sender->id, &sender->identity, sender->start_ns, sender->end_ns);
  json_object_set_new(item, "profiles", json_integer(sender->profile_count));
  add_item(listing, item);
  return true;
}

static void finish_listing(struct xa_incoming *request, struct listing *listing,
                           const struct xa_fault *fault) {
  xa_buffer_printf(&listing->text, "],\"truncated\":%s}\n", listing->truncated ? "true" : "false");
  if (fault) {
    xa_buffer_free(&listing->text);
    xa_respond_fault(request, fault);
  } else {
    xa_respond(request, "application/json", &listing->text);
  }
}

static void list_profiles(struct xa_incoming *request) {
  struct xa_store *store = ((struct xa_services *)request->context)->store;
  struct xa_selection selection = {.limit = USUAL_LIST_LIMIT};
  struct xa_census census = {0};
  struct xa_fault fault;
  struct listing listing = {0};
  xa_buffer_printf(&listing.text, "{\"profiles\":[");
  bool ok = xa_query_selection(request, &selection, &fault) &&
            xa_catalog_count(store, &selection, &census, &fault);
  selection.up_to_id = census.newest_id;
  if (ok && census.count > 0) ok = xa_catalog_list(store, &selection, list_entry, &listing, &fault);
  listing.truncated = (size_t)census.count > selection.limit;
  finish_listing(request, &listing, ok ? NULL : &fault);
}

static void list_processes(struct xa_incoming *request) {
  struct xa_store *store = ((struct xa_services *)request->context)->store;
  struct xa_selection selection = {.limit = USUAL_LIST_LIMIT};
  struct xa_fault fault;
  bool ok = xa_query_selection(request, &selection, &fault);
  struct listing listing = {.limit = selection.limit};
  xa_buffer_printf(&listing.text, "{\"processes\":[");
  ok = ok && xa_catalog_processes(store, &selection, list_sender, &listing, &fault);
  finish_listing(request, &listing, ok ? NULL : &fault);
}

static void download(struct xa_incoming *request) {
  struct xa_store *store = ((struct xa_services *)request->context)->store;
  struct xa_buffer content = {0};
  struct xa_fault fault;
  uint64_t id = 0;
  bool is_id = (xa_parse_count(request->rest, &id) && id <= INT64_MAX) ||
               xa_fail(&fault, XA_NOT_FOUND, "'%.60s' is not a profile's id", request->rest);
  if (is_id && xa_catalog_read(store, (int64_t)id, &content, &fault) &&
      xa_repack_as_gzip(&content, &fault)) {
    char name[32];
    snprintf(name, sizeof name, "profile-%" PRIu64, id);
    xa_respond_pprof(request, &content, name);
  } else {
    xa_respond_fault(request, &fault);
  }
  xa_buffer_free(&content);
}

static void merge(struct xa_incoming *request) {
  struct xa_store *store = ((struct xa_services *)request->context)->store;
  struct xa_selection selection = {.limit = XA_USUAL_WINDOW_LIMIT};
  struct xa_fault fault;
  struct xa_profile *profile = NULL;
  if (xa_query_selection(request, &selection, &fault))
    profile = xa_merge(store, &selection, &fault);
  if (profile) {
    xa_respond_profile(request, profile, "merged");
  } else {
    xa_respond_fault(request, &fault);
  }
  xa_profile_free(profile);
}

const struct xa_route xa_api_routes[] = {
    {.method = "GET", .path = "/api/processes", .handle = list_processes},
    {.method = "GET", .path = "/api/profiles", .handle = list_profiles},
    {.method = "GET", .path = "/api/profiles/*", .handle = download},
    {.method = "GET", .path = "/api/merged", .handle = merge},
    {0},
};
