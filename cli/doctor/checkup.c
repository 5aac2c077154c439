#include "cli/doctor/checkup.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/terminal/terminal.h"

enum { TEXT_COLUMN = 20 };

static const struct {
  const char *name;
  enum xa_style style;
} verdicts[] = {
    [XA_VERDICT_OK] = {"ok", XA_GREEN},
    [XA_VERDICT_WARNING] = {"warning", XA_YELLOW},
    [XA_VERDICT_PROBLEM] = {"problem", XA_RED},
};

json_t *xa_escaped_json(const char *text) {
  if (!text) return json_null();
  struct xa_buffer safe = {0};
  xa_escape(&safe, text);
  json_t *string = json_string(safe.data);
  xa_buffer_free(&safe);
  return string;
}

void xa_diagnose(struct xa_checkup *checkup, const char *subject, enum xa_verdict verdict,
                 const char *cure, const char *format, ...) {
  char finding[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(finding, sizeof finding, format, arguments);
  va_end(arguments);
  checkup->problem_count += verdict == XA_VERDICT_PROBLEM;
  if (checkup->diagnoses) {
    json_array_append_new(
        checkup->diagnoses,
        json_pack("{ss ss so ss?}", "subject", subject, "verdict", verdicts[verdict].name,
                  "finding", xa_escaped_json(finding), "cure", cure));
    return;
  }
  xa_print(stdout, verdicts[verdict].style, "%-9s", verdicts[verdict].name);
  xa_print(stdout, XA_BOLD, "%-11s", subject);
  xa_print_wrapped(stdout, TEXT_COLUMN, TEXT_COLUMN, finding);
  if (cure) {
    printf("%*s", TEXT_COLUMN, "-> ");
    xa_print_wrapped(stdout, TEXT_COLUMN, TEXT_COLUMN, cure);
  }
  fflush(stdout); /* The next check may wait for the network. */
}
