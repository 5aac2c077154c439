#include "sidecar/forward/target.h"

#include <string.h>

#include "base/memory.h"
#include "settings/parse.h"

#define DATADOG_INTAKE "https://intake.profile."

enum { API_KEY, BASIC_AUTH, BEARER_TOKEN };

static const char *const secret_names[XA_SECRET_KINDS] = {
    [API_KEY] = "api-key", [BASIC_AUTH] = "basic-auth", [BEARER_TOKEN] = "bearer-token"};

bool xa_target_read_secrets(struct xa_target *target, struct xa_fault *fault) {
  bool ok = true;
  for (struct xa_secret *each = target->secrets; each < target->secrets + XA_SECRET_KINDS; each++) {
    if (ok && (each->file || each->variable)) ok = xa_secret_read(each, fault);
  }
  target->destination.api_key = target->secrets[API_KEY].value.data;
  target->destination.basic_auth = target->secrets[BASIC_AUTH].value.data;
  target->destination.bearer_token = target->secrets[BEARER_TOKEN].value.data;
  return ok;
}

static const char **field_of(struct xa_target *target, const char *option) {
  if (strcmp(option, "tenant") == 0) return &target->destination.tenant;
  if (strcmp(option, "ca-file") == 0) return &target->destination.ca_file;
  for (size_t i = 0; i < XA_SECRET_KINDS; i++) {
    size_t length = strlen(secret_names[i]);
    if (strncmp(option, secret_names[i], length) != 0) continue;
    if (strcmp(option + length, "-file") == 0) return &target->secrets[i].file;
    if (strcmp(option + length, "-env") == 0) return &target->secrets[i].variable;
  }
  return NULL;
}

static bool set_option(struct xa_target *target, char *word, struct xa_fault *fault) {
  const char *option = strsep(&word, "=");
  const char **field = field_of(target, option);
  if (!field) {
    return xa_fail(fault, XA_BAD_REQUEST,
                   "--forward has no option '%.20s': there are tenant, ca-file, and api-key, "
                   "basic-auth or bearer-token with -file or -env",
                   option);
  }
  if (!word || !*word || strpbrk(word, "\r\n")) {
    return xa_fail(fault, XA_BAD_REQUEST, "--forward's option %s needs a value", option);
  }
  *field = word;
  return true;
}

static bool write_name(struct xa_target *target, struct xa_fault *fault) {
  const struct xa_destination *to = &target->destination;
  const char *socket_path = to->address.socket_path;
  xa_buffer_printf(&target->name, "%s=%s%s", to->backend->name, socket_path ? "unix://" : "",
                   socket_path ? socket_path : to->address.url);
  if (to->tenant) xa_buffer_printf(&target->name, ",tenant=%s", to->tenant);
  return !target->name.failed || xa_fail_for_memory(fault);
}

bool xa_target_parse(struct xa_target *target, const char *text, struct xa_fault *fault) {
  *target = (struct xa_target){.words = xa_parse_list(text)};
  if (!target->words) return xa_fail_for_memory(fault);
  struct xa_destination *to = &target->destination;
  const char *mistake = xa_destination_parse(to, target->words[0] ? target->words[0] : "");
  if (mistake) return xa_fail(fault, XA_BAD_REQUEST, "--forward: %s", mistake);
  for (char **word = target->words + 1; *word; word++) {
    if (!set_option(target, *word, fault)) return false;
  }

  struct xa_secret *key = &target->secrets[API_KEY];
  bool has_key = key->file || key->variable;
  if (has_key && !to->backend->agentless_path) {
    return xa_fail(fault, XA_BAD_REQUEST, "--forward: %s takes no API key", to->backend->name);
  }
  if (!has_key && to->backend->agentless_path &&
      strncmp(to->address.url, DATADOG_INTAKE, strlen(DATADOG_INTAKE)) == 0) {
    key->variable = "DD_API_KEY";
  }
  return write_name(target, fault) && xa_target_read_secrets(target, fault);
}

void xa_target_free(struct xa_target *target) {
  xa_destination_free(&target->destination);
  xa_buffer_free(&target->name);
  xa_free((void *)target->words);
  for (size_t i = 0; i < XA_SECRET_KINDS; i++) xa_buffer_free(&target->secrets[i].value);
}
