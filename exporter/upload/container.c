#include "exporter/upload/container.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "settings/ini.h"
#include "settings/parse.h"

#define HEX32 "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
#define HOST_CGROUP_NAMESPACE 0xEFFFFFFB

/* x is a hex digit, _ is `-` or `_`, and # is a run of decimal digits. */
static const char *const id_shapes[] = {
    HEX32 HEX32,                            /* Docker, containerd, CRI-O */
    "xxxxxxxx_xxxx_xxxx_xxxx_xxxxxxxxxxxx", /* A UUID */
    "xxxxxxxx-xxxx-xxxx-xxxx-xxxx",         /* Cloud Foundry */
    HEX32 "-#",                             /* Fargate */
};

/* Where `shape` starts if the text from `start` to `end` ends with it, or NULL. */
static const char *ends_with(const char *start, const char *end, const char *shape) {
  for (size_t i = strlen(shape); i-- > 0;) {
    const char *allowed = shape[i] == 'x' ? "0123456789abcdef" : "-";
    if (shape[i] == '_') allowed = "-_";
    if (shape[i] == '#') allowed = "0123456789";
    if (end == start || !strchr(allowed, *--end)) return NULL;
    while (shape[i] == '#' && end > start && strchr(allowed, end[-1])) end--;
  }
  return end;
}

static bool take_id(const char *path, const char *end, struct xa_container_identity *identity) {
  size_t suffix = strlen(".scope");
  if ((size_t)(end - path) > suffix && memcmp(end - suffix, ".scope", suffix) == 0) end -= suffix;
  for (size_t i = 0; i < XA_LENGTH(id_shapes); i++) {
    const char *id = ends_with(path, end, id_shapes[i]);
    if (!id) continue;
    (void)snprintf(identity->id, sizeof identity->id, "%.*s", (int)(end - id), id);
    (void)snprintf(identity->entity_id, sizeof identity->entity_id, "ci-%s", identity->id);
    return true;
  }
  return false;
}

/* The id ends the path, or the element before its last. */
static bool find_id(const char *path, struct xa_container_identity *identity) {
  const char *last = strrchr(path, '/');
  return take_id(path, strchr(path, '\0'), identity) || (last && take_id(path, last, identity));
}

/* 0 if there is no such file. */
static uint64_t inode_of(const char *root, const char *directory, const char *path) {
  char whole[PATH_MAX];
  (void)snprintf(whole, sizeof whole, "%s%s%s", root, directory, path ? path : "");
  struct stat status;
  return path && stat(whole, &status) == 0 ? status.st_ino : 0;
}

static void identify(const char *root, char *cgroups, struct xa_container_identity *identity) {
  const char *memory_path = NULL;
  const char *unified_path = NULL;
  for (char *line; (line = strsep(&cgroups, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line) continue;
    const char *path = xa_trim(line);
    if (find_id(path, identity)) return;
    if (strcmp(controllers, "memory") == 0) memory_path = path;
    if (!*controllers) unified_path = path;
  }
  if (inode_of(root, "/proc/self/ns", "/cgroup") == HOST_CGROUP_NAMESPACE) return;
  uint64_t inode = inode_of(root, "/sys/fs/cgroup/memory", memory_path);
  if (!inode) inode = inode_of(root, "/sys/fs/cgroup", unified_path);
  if (inode) (void)snprintf(identity->entity_id, sizeof identity->entity_id, "in-%" PRIu64, inode);
}

void xa_container_identify(const char *root, struct xa_container_identity *identity) {
  *identity = (struct xa_container_identity){0};
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
  struct xa_buffer cgroups = {0};
  if (!xa_read_text_file(path, &cgroups)) identify(root, cgroups.data, identity);
  xa_buffer_free(&cgroups);
}
