#include "sidecar/intake/intake.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "exporter/backends/utc.h"
#include "exporter/profile/names.h"
#include "sidecar/intake/timestamp.h"
#include "sidecar/store/packing.h"
#include "sidecar/store/summary.h"

#define FILE_ATTACHMENT "profile.pprof"

enum { LONGEST_IDENTITY = 1000 };

static bool take_event(struct xa_intake *intake, const char *text, size_t size,
                       struct xa_fault *fault) {
  if (!xa_event_parse(&intake->event, text, size, fault)) return false;
  if (!xa_buffer_append(&intake->event_text, text, size)) return xa_fail_for_memory(fault);
  struct xa_upload *upload = &intake->upload;
  upload->event = intake->event_text.data;
  upload->headers = "";
  upload->start_ns = intake->event.start_ns;
  upload->end_ns = intake->event.end_ns;

  struct xa_identity *who = &upload->identity;
  const struct {
    const char *tag, **field;
  } rows[] = {{"service", &who->service}, {"env", &who->env},
              {"version", &who->version}, {"host", &who->host},
              {"process_id", &who->pid},  {"runtime-id", &who->runtime_id}};
  for (size_t i = 0; i < XA_LENGTH(rows); i++) {
    const char *value = xa_event_tag(&intake->event, rows[i].tag);
    *rows[i].field = value ? value : "";
    if (value && strlen(value) > LONGEST_IDENTITY) {
      return xa_fail(fault, XA_BAD_REQUEST, "the tag %s is longer than %d bytes", rows[i].tag,
                     LONGEST_IDENTITY);
    }
  }
  if (!*who->service) who->service = "unknown";
  return true;
}

static bool summarize_last(struct xa_intake *intake, const struct xa_profile *profile,
                           struct xa_fault *fault) {
  size_t last = intake->upload.attachment_count - 1;
  if (!xa_summarize(profile, &intake->totals[last], &intake->health[last])) {
    return xa_fail_for_memory(fault);
  }
  intake->upload.attachments[last].totals = intake->totals[last].data;
  intake->upload.attachments[last].health = intake->health[last].data;
  return true;
}

static bool has_attachment(const struct xa_upload *upload, const char *name) {
  for (size_t i = 0; i < upload->attachment_count; i++) {
    if (strcmp(upload->attachments[i].name, name) == 0) return true;
  }
  return false;
}

/* Clients also attach metrics and traces, which are kept only to be passed on. */
static bool names_a_profile(const char *name) {
  return fnmatch("*.@(pprof|pb)?(.gz|.zst)", name, FNM_EXTMATCH) == 0;
}

static bool take_attachment(struct xa_intake *intake, const struct xa_part *part,
                            struct xa_fault *fault) {
  struct xa_upload *upload = &intake->upload;
  const char *name =
      part->filename[0] && !names_a_profile(part->name) ? part->filename : part->name;
  if (has_attachment(upload, name)) return xa_fail(fault, XA_BAD_REQUEST, "%s comes twice", name);
  upload->attachments[upload->attachment_count++] =
      (struct xa_attachment){.name = name, .content = part->content, .size = part->size};
  if (!names_a_profile(name)) return true;

  struct xa_fault cause;
  struct xa_profile *profile = xa_unpack_profile(part->content, part->size, &cause);
  bool ok = profile && summarize_last(intake, profile, &cause);
  xa_profile_free(profile);
  return ok || xa_fail(fault, cause.status, "%s: %s", name, cause.text);
}

static bool check_attachments(const struct xa_intake *intake, struct xa_fault *fault) {
  const json_t *promised = json_object_get(intake->event.json, "attachments");
  for (size_t i = 0; i < json_array_size(promised); i++) {
    const char *name = json_string_value(json_array_get(promised, i));
    if (name && !has_attachment(&intake->upload, name)) {
      return xa_fail(fault, XA_BAD_REQUEST, "the event lists %.100s, which is not attached", name);
    }
  }
  return intake->upload.attachment_count > 0 ||
         xa_fail(fault, XA_BAD_REQUEST, "the upload has no attachment");
}

bool xa_intake_form(struct xa_intake *intake, const char *content_type, const char *body,
                    size_t size, struct xa_fault *fault) {
  _Static_assert(XA_MOST_PARTS == XA_MOST_ATTACHMENTS + 1, "one part is the event");
  struct xa_form *form = &intake->form;
  if (!xa_form_parse(form, content_type, body, size, fault)) return false;
  const struct xa_part *event = NULL;
  for (size_t i = 0; i < form->count; i++) {
    if (strcmp(form->parts[i].name, "event") != 0) continue;
    if (event) return xa_fail(fault, XA_BAD_REQUEST, "the event comes twice");
    event = &form->parts[i];
  }
  if (!event) return xa_fail(fault, XA_BAD_REQUEST, "the upload has no part named \"event\"");
  if (!take_event(intake, event->content, event->size, fault)) return false;
  for (size_t i = 0; i < form->count; i++) {
    if (&form->parts[i] != event && !take_attachment(intake, &form->parts[i], fault)) return false;
  }
  return check_attachments(intake, fault);
}

static void write_tags(const struct xa_profile *profile, const char *host, struct xa_buffer *tags) {
  static const char *const rows[][2] = {
      {XA_KEY_SERVICE, "service"},
      {XA_KEY_ENV, "env"},
      {XA_KEY_VERSION, "version"},
      {XA_KEY_RUNTIME_ID, "runtime-id"},
      {XA_KEY_PROCESS_ID, "process_id"},
      {XA_KEY_PROFILE_SEQ, "profile_seq"},
      {XA_KEY_AGENT_VERSION, "profiler_version"},
  };
  xa_buffer_printf(tags, "language:native");
  for (size_t i = 0; i < XA_LENGTH(rows); i++) {
    const char *value = xa_profile_find_comment(profile, rows[i][0]);
    if (!value || !*value) continue;
    xa_buffer_printf(tags, ",%s:", rows[i][1]);
    for (; *value; value++) xa_buffer_append(tags, *value == ',' ? "_" : value, 1);
  }
  const char *own = xa_profile_find_comment(profile, XA_KEY_TAGS);
  if (own) xa_buffer_printf(tags, ",%s", own);
  if (host && !tags->failed && !strstr(tags->data, ",host:"))
    xa_buffer_printf(tags, ",host:%s", host);
}

static bool make_up_event(struct xa_intake *intake, const struct xa_profile *profile,
                          int64_t written_ns, const char *host, struct xa_fault *fault) {
  int64_t duration = XA_MAX(profile->duration_ns, 0);
  int64_t start = profile->time_ns > 0 ? profile->time_ns : XA_MAX(written_ns - duration, 0);
  if (duration >= XA_LATEST_TIME - start) {
    return xa_fail(fault, XA_BAD_REQUEST, "its time is beyond the year 2200");
  }
  char from[XA_UTC_SIZE];
  char to[XA_UTC_SIZE];
  xa_format_utc(start, from);
  xa_format_utc(start + duration, to);
  struct xa_buffer tags = {0};
  write_tags(profile, host, &tags);
  json_t *json = json_pack("{ss ss ss ss s[s] ss}", "version", "4", "family", "native", "start",
                           from, "end", to, "attachments", FILE_ATTACHMENT, "tags_profiler",
                           tags.failed ? NULL : tags.data);
  char *text = json_dumps(json, JSON_COMPACT);
  bool ok = text ? take_event(intake, text, strlen(text), fault) : xa_fail_for_memory(fault);
  free(text);
  json_decref(json);
  xa_buffer_free(&tags);
  return ok;
}

bool xa_intake_file(struct xa_intake *intake, const struct xa_buffer *content, int64_t written_ns,
                    const char *host, struct xa_fault *fault) {
  intake->upload.attachments[intake->upload.attachment_count++] = (struct xa_attachment){
      .name = FILE_ATTACHMENT, .content = content->data, .size = content->size};
  struct xa_profile *profile = xa_unpack_profile(content->data, content->size, fault);
  bool ok = profile && summarize_last(intake, profile, fault) &&
            make_up_event(intake, profile, written_ns, host, fault);
  xa_profile_free(profile);
  return ok;
}

void xa_intake_free(struct xa_intake *intake) {
  xa_event_free(&intake->event);
  xa_buffer_free(&intake->event_text);
  for (size_t i = 0; i < XA_MOST_ATTACHMENTS; i++) {
    xa_buffer_free(&intake->totals[i]);
    xa_buffer_free(&intake->health[i]);
  }
}
