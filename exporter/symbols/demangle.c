#include "exporter/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* libiberty keeps its tree on the stack, and so refuses longer C++ symbols. */
enum { LONGEST_CXX_SYMBOL = DEMANGLE_RECURSION_LIMIT / 2 };

typedef int demangler(const char *symbol, int options, demangle_callbackref write, void *context);

struct output {
  char *text;
  size_t size;
  jmp_buf full;
};

/* Back references let a short symbol print for ever, so a full buffer ends the demangler's run.
 * These demanglers hold nothing but stack. */
static void append(const char *text, size_t size, void *context) {
  static const char ellipsis[] = "...";
  struct output *output = context;
  size_t room = XA_LONGEST_DEMANGLED - sizeof ellipsis - output->size;
  if (size > room) {
    memcpy(output->text + output->size, text, room);
    memcpy(output->text + output->size + room, ellipsis, sizeof ellipsis);
    longjmp(output->full, 1);
  }
  memcpy(output->text + output->size, text, size);
  output->size += size;
  output->text[output->size] = '\0';
}

static bool run(demangler *demangle, const char *symbol, int options, struct output *output) {
  output->size = 0;
  if (setjmp(output->full) != 0) return true;
  return demangle(symbol, options, append, output) && output->size > 0;
}

static bool run_cxx(const char *symbol, enum xa_name_style style, struct output *output) {
  int full = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
  if (style == XA_NAME_FULL && run(cplus_demangle_v3_callback, symbol, full, output)) return true;
  /* A bare name needs only the start of a symbol, which rescues many that are too long or too new.
   */
  char start[LONGEST_CXX_SYMBOL + 1];
  snprintf(start, sizeof start, "%s", symbol);
  return run(cplus_demangle_v3_callback, start, DMGL_NO_OPTS, output);
}

const char *xa_demangle(const char *symbol, enum xa_name_style style,
                        char name[XA_LONGEST_DEMANGLED]) {
  if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R')) return symbol;
  name[0] = '\0';
  struct output output = {.text = name};
  /* Rust first: its older symbols are also valid C++. */
  if (run(rust_demangle_callback, symbol, DMGL_NO_OPTS, &output)) return name;
  return run_cxx(symbol, style, &output) ? name : symbol;
}
