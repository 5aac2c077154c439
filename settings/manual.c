/* Prints the table of docs/settings.md. */
#include <stdio.h>

#include "settings/values.h"

int main(void) {
  puts("| name | takes | default | meaning |\n|---|---|---|---|");
  for (const struct xa_option *option = xa_options; option < xa_options + XA_OPTION_TOTAL;
       option++) {
    struct xa_buffer takes = {0};
    xa_option_describe(option, &takes);
    printf("| `%s` | %s | %s | %s", option->name, takes.data,
           option->initial ? option->initial : "", option->help);
    if (option->alias) printf(" `DD_%s` is an alias.", option->alias);
    puts(" |");
    xa_buffer_free(&takes);
  }
  return 0;
}
