#include "sidecar/web/views.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/json.h"
#include "base/memory.h"
#include "sidecar/merge/fold.h"
#include "sidecar/routes/query.h"
#include "sidecar/web/answers.h"

enum {
  /* Unless `limit` says otherwise, a view reads the newest windows that fit both of these. */
  USUAL_WINDOWS = 2000,
  USUAL_BYTES = 32 << 20,
};

struct question {
  struct xa_store *store;
  struct xa_selection selection;
  const char *type, *function; /* NULL if not given. */
  struct xa_label_filter label;
  char *label_text;

  struct xa_analysis *analysis;
  int64_t read_count, left_out_count;
  int64_t start_ns, end_ns, profiled_ns; /* By the store, which dates even undated profiles. */
};

static const char *given(const struct xa_incoming *request, const char *name) {
  const char *value = xa_incoming_parameter(request, name);
  return value && *value ? value : NULL;
}

static bool read_label(struct question *question, const char *text, struct xa_fault *fault) {
  if (!text) return true;
  size_t key_length = strcspn(text, "=");
  if (key_length == 0 || !text[key_length]) {
    return xa_fail(fault, XA_BAD_REQUEST, "label must be KEY=VALUE, not '%.60s'", text);
  }
  char *copy = question->label_text = xa_strdup(text);
  if (!copy) return xa_fail_for_memory(fault);
  copy[key_length] = '\0';
  question->label = (struct xa_label_filter){.key = copy, .value = copy + key_length + 1};
  return true;
}

static bool is_utf8(const char *text) {
  json_t *string = json_string(text);
  bool is_valid = string != NULL;
  json_decref(string);
  return is_valid;
}

static bool read_question(struct question *question, const struct xa_incoming *request,
                          const struct xa_web_view *view, struct xa_fault *fault) {
  question->type = given(request, "type");
  question->function = given(request, "function");
  if (view->needs_function && !(question->function && is_utf8(question->function))) {
    return xa_fail(fault, XA_BAD_REQUEST, "this view needs a function's name, in UTF-8");
  }
  return xa_query_selection(request, &question->selection, fault) &&
         read_label(question, given(request, "label"), fault);
}

struct weighing {
  size_t *sizes; /* Oldest first. */
  size_t count, capacity;
  bool failed;
};

static bool note_size(void *context, const struct xa_entry *entry) {
  struct weighing *weighing = context;
  weighing->failed = !XA_RESERVE(weighing->sizes, weighing->capacity, weighing->count + 1);
  if (!weighing->failed) weighing->sizes[weighing->count++] = entry->size;
  return !weighing->failed;
}

static bool set_usual_limit(struct question *question, struct xa_fault *fault) {
  struct xa_selection *selection = &question->selection;
  struct weighing weighing = {0};
  selection->limit = USUAL_WINDOWS;
  bool ok = xa_catalog_list(question->store, selection, note_size, &weighing, fault) &&
            (!weighing.failed || xa_fail_for_memory(fault));
  size_t taken = 0;
  for (size_t bytes = 0; taken < weighing.count && bytes < USUAL_BYTES; taken++) {
    bytes += weighing.sizes[weighing.count - 1 - taken];
  }
  selection->limit = XA_MAX(taken, (size_t)1);
  xa_free(weighing.sizes);
  return ok;
}

static bool take_first_sender(void *selection, const struct xa_sender *sender) {
  ((struct xa_selection *)selection)->process = sender->id;
  return false;
}

static bool choose_windows(struct question *question, const struct xa_web_view *view,
                           struct xa_fault *fault) {
  struct xa_selection *selection = &question->selection;
  if (question->type && xa_measure_of(question->type) == XA_MEASURE_STATE) {
    /* One snapshot, that of the process last heard from. A sum would count those that have ended.
     */
    if (view->is_of_one_type) {
      selection->limit = 1;
      return true;
    }
    if (!xa_catalog_processes(question->store, selection, take_first_sender, selection, fault)) {
      return false;
    }
  }
  struct xa_census census;
  if (!xa_catalog_count(question->store, selection, &census, fault)) return false;
  selection->up_to_id = census.newest_id;
  if (!selection->limit && !set_usual_limit(question, fault)) return false;
  question->left_out_count = XA_MAX(census.count - (int64_t)selection->limit, 0);
  return true;
}

static bool take_profile(void *context, const struct xa_entry *entry,
                         const struct xa_profile *profile) {
  struct question *question = context;
  const struct xa_identity *who = &entry->identity;
  struct xa_profile_origin origin = {who->service, who->version, who->runtime_id, who->pid};
  enum xa_analysis_outcome outcome = xa_analysis_add(question->analysis, profile, &origin);
  if (question->read_count++ == 0) question->start_ns = entry->start_ns;
  question->start_ns = XA_MIN(question->start_ns, entry->start_ns);
  question->end_ns = XA_MAX(question->end_ns, entry->end_ns);
  if (outcome == XA_PROFILE_TAKEN) {
    question->profiled_ns =
        xa_saturating_add(question->profiled_ns, entry->end_ns - entry->start_ns);
  }
  return outcome != XA_PROFILE_NO_MEMORY;
}

static json_t *answer(struct question *question, const struct xa_web_view *view,
                      struct xa_fault *fault) {
  question->analysis = xa_analysis_new(&(struct xa_analysis_options){
      .labels = &question->label,
      .label_count = question->label.key != NULL,
      .focus = question->function,
  });
  json_t *body = NULL;
  if (question->analysis) {
    if (!xa_catalog_each_profile(question->store, &question->selection, take_profile, question,
                                 fault)) {
      return NULL;
    }
    struct xa_web_subject subject = {question->analysis, question->type, question->function};
    body = json_pack("{so so sI sI sI so so}", "view", view->answer(&subject), "input",
                     xa_json_summary(question->analysis), "read", (json_int_t)question->read_count,
                     "left_out", (json_int_t)question->left_out_count, "profiled_ns",
                     (json_int_t)question->profiled_ns, "start_ns",
                     json_sprintf("%" PRId64, question->start_ns), "end_ns",
                     json_sprintf("%" PRId64, question->end_ns));
  }
  if (body && !xa_analysis_failed(question->analysis)) return body;
  json_decref(body);
  xa_fail(fault, XA_UNAVAILABLE,
          "this takes more memory than the server may use; choose a shorter range, or raise "
          "--max-memory");
  return NULL;
}

void xa_web_send_view(struct xa_incoming *request) {
  struct question question = {.store = request->context};
  struct xa_fault fault;
  const struct xa_web_view *view = xa_web_find_view(request->rest, &fault);
  bool ok = view && read_question(&question, request, view, &fault) &&
            choose_windows(&question, view, &fault);
  json_t *body = ok ? answer(&question, view, &fault) : NULL;
  xa_analysis_free(question.analysis);
  xa_free(question.label_text);
  if (body) {
    xa_respond_json(request, body);
  } else {
    xa_respond_fault(request, &fault);
  }
}
