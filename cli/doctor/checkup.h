/* The diagnoses of one run of `doctor`, and the checks that make them. */
#pragma once

#include <jansson.h>

#include "base/macros.h"
#include "settings/settings.h"

enum xa_verdict {
  XA_VERDICT_OK,
  XA_VERDICT_WARNING, /* Profiles will say less than they could. */
  XA_VERDICT_PROBLEM, /* They will be empty, or not what was asked for. */
};

struct xa_checkup {
  json_t *diagnoses; /* An array for --json. If NULL, each is printed as it is made. */
  size_t problem_count;
};

/* `cure` may be NULL. */
void xa_diagnose(struct xa_checkup *checkup, const char *subject, enum xa_verdict verdict,
                 const char *cure, const char *format, ...) XA_PRINTF(5, 6);

/* A JSON string, even of bytes that are not UTF-8. */
json_t *xa_escaped_json(const char *text);

/* `name` is a path, or a program on the PATH. */
void xa_check_binary(struct xa_checkup *checkup, const char *name);

/* Loads the settings as the agent would. False only if memory ran out. */
bool xa_check_settings(struct xa_checkup *checkup, struct xa_settings *settings);
void xa_check_destinations(struct xa_checkup *checkup, const struct xa_settings *settings);
