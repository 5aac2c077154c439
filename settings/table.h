/* Every setting, declared once: parsing, bounds, help and the manual all come from its row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum xa_option_kind {
  XA_OPTION_BOOL,
  XA_OPTION_CHOICE,
  XA_OPTION_COUNT,
  XA_OPTION_DURATION,
  XA_OPTION_SIZE,
  XA_OPTION_BUDGET,
  XA_OPTION_TEXT, /* From here on the field points to a block of its own. */
  XA_OPTION_SECRET,
  XA_OPTION_URL,
  XA_OPTION_PATH,
  XA_OPTION_LIST,
  XA_OPTION_TAGS,
};

struct xa_option {
  const char *name, *alias;
  enum xa_option_kind kind;
  size_t field;                    /* Its offset in struct xa_settings. */
  const char *initial, *min, *max; /* As a user would type them. */
  const char *const *choices;      /* In the order of the field's enum; ends with NULL. */
  const char *help;
};

enum { XA_OPTION_TOTAL = 36 };

extern const struct xa_option xa_options[];
