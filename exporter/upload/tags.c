#include "exporter/upload/tags.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/version.h"
#include "exporter/profile/names.h"
#include "settings/parse.h"

struct tags {
  struct xa_buffer text; /* Each ends with a NUL. */
  size_t count;
};

static bool same_key(const char *a, const char *b) {
  size_t length = strcspn(a, ":");
  return length == strcspn(b, ":") && strncmp(a, b, length) == 0;
}

static bool has_key(const struct tags *tags, size_t among_first, const char *key) {
  const char *tag = tags->text.data;
  for (size_t i = 0; i < among_first; i++, tag += strlen(tag) + 1) {
    if (same_key(tag, key)) return true;
  }
  return false;
}

static void add(struct tags *tags, const char *prefix, const char *value) {
  if (!value || !*value) return;
  xa_buffer_printf(&tags->text, "%s%s", prefix, value);
  if (xa_buffer_append(&tags->text, "", 1)) tags->count++;
}

static void add_repository(struct tags *tags, const char *url) {
  char *copy = url ? xa_strdup(url) : NULL;
  if (copy && strstr(copy, "://")) xa_strip_credentials(copy);
  add(tags, "git.repository_url:", copy);
  xa_free(copy);
}

static const char **as_list(const struct tags *tags) {
  const char **list = (const char **)xa_alloc(((tags->count + 1) * sizeof *list) + tags->text.size);
  if (!list) return NULL;
  const char *tag = memcpy((void *)(list + tags->count + 1), tags->text.data, tags->text.size);
  for (size_t i = 0; i < tags->count; i++, tag += strlen(tag) + 1) list[i] = tag;
  return list;
}

static void add_identity(struct tags *tags, const struct xa_settings *settings,
                         const struct xa_profile *profile) {
  add(tags, "service:", settings->service);
  add(tags, "env:", settings->env);
  add(tags, "version:", settings->version);
  add(tags, "language:", "native");
  add(tags, "runtime-id:", xa_profile_find_comment(profile, XA_KEY_RUNTIME_ID));
  add(tags, "process_id:", xa_profile_find_comment(profile, XA_KEY_PROCESS_ID));
  add(tags, "profile_seq:", xa_profile_find_comment(profile, XA_KEY_PROFILE_SEQ));
  add(tags, "profiler_version:", XA_VERSION);
}

static void add_the_users(struct tags *tags, const struct xa_settings *settings, const char *host) {
  add(tags, "git.commit.sha:", settings->git_commit_sha);
  add_repository(tags, settings->git_repository_url);

  /* DD_TAGS cannot replace those so far, but it can name the host. */
  size_t own_count = tags->count;
  bool names_host = false;
  for (char **tag = settings->tags; *tag; tag++) names_host |= same_key(*tag, "host");
  if (!names_host) add(tags, "host:", host);
  for (char **tag = settings->tags; *tag; tag++) {
    if (!has_key(tags, own_count, *tag)) add(tags, "", *tag);
  }
}

const char **xa_upload_tags(const struct xa_settings *settings, const struct xa_profile *profile) {
  struct tags tags = {0};
  struct utsname system;
  add_identity(&tags, settings, profile);
  add_the_users(&tags, settings, uname(&system) == 0 ? system.nodename : NULL);
  const char **list = tags.text.failed ? NULL : as_list(&tags);
  xa_buffer_free(&tags.text);
  return list;
}

void xa_comment_on_tags(const struct xa_settings *settings, struct xa_profile *profile) {
  if (!*settings->tags && !settings->git_commit_sha && !settings->git_repository_url) return;
  struct tags tags = {0};
  add_identity(&tags, settings, profile);
  size_t first = tags.text.size;
  add_the_users(&tags, settings, NULL);
  if (!tags.text.failed && tags.text.size > first) {
    for (char *at = tags.text.data + first; at < tags.text.data + tags.text.size - 1; at++) {
      if (*at == ',') *at = '_';
      if (*at == '\0') *at = ',';
    }
    xa_profile_add_comment(profile, XA_KEY_TAGS "=%s", tags.text.data + first);
  }
  xa_buffer_free(&tags.text);
}
