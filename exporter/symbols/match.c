#include "exporter/symbols/match.h"

#include <string.h>

#include "base/macros.h"

struct search {
  const struct xa_elf *elf;
  struct xa_match *matches;
  size_t count;

  /* Neighbouring addresses pose the same contest between aliases, which costs two reads. */
  uint64_t last_rival, last_holder;
  bool last_rival_won;
};

size_t xa_first_match_from(const struct xa_match *matches, size_t count, uint64_t address) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + ((high - low) / 2);
    if (matches[middle].address < address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* `malloc` over `__libc_malloc`, and `free` over `cfree`. */
static bool is_better_alias(const struct xa_elf *elf, const struct xa_elf_function *rival,
                            const struct xa_elf_function *holder) {
  char a[XA_ELF_LONGEST_NAME];
  char b[XA_ELF_LONGEST_NAME];
  if (!xa_elf_function_name(elf, rival, a)) return false;
  if (!xa_elf_function_name(elf, holder, b)) return true;
  if ((rival->binding == STB_LOCAL) != (holder->binding == STB_LOCAL)) {
    return holder->binding == STB_LOCAL;
  }
  if (strspn(a, "_") != strspn(b, "_")) return strspn(a, "_") < strspn(b, "_");
  return strlen(a) != strlen(b) ? strlen(a) < strlen(b) : strcmp(a, b) < 0;
}

static bool is_better(struct search *search, const struct xa_elf_function *rival,
                      const struct xa_elf_function *holder) {
  if (rival->address != holder->address) return rival->address > holder->address; /* The inner. */
  if (rival->name_offset != search->last_rival || holder->name_offset != search->last_holder) {
    search->last_rival = rival->name_offset;
    search->last_holder = holder->name_offset;
    search->last_rival_won = is_better_alias(search->elf, rival, holder);
  }
  return search->last_rival_won;
}

static void offer(void *context, const struct xa_elf_function *function) {
  struct search *search = context;
  size_t first = xa_first_match_from(search->matches, search->count, function->address);
  for (size_t i = first; i < search->count; i++) {
    struct xa_match *match = &search->matches[i];
    if (match->address - function->address >= XA_MAX(function->size, 1)) break;
    if (match->found && !is_better(search, function, &match->function)) continue;
    match->found = true;
    match->function = *function;
  }
}

bool xa_match_symbols(const struct xa_elf *elf, struct xa_match *matches, size_t count) {
  struct search search = {.elf = elf, .matches = matches, .count = count};
  return xa_elf_each_function(elf, offer, &search);
}
