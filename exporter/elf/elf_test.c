#include "exporter/elf/elf.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "exporter/elf/functions.h"
#include "exporter/elf/loaded.h"
#include "tests/support/scratch.h"

static const char fixture[] = "exporter/elf/tiny.so";

struct census {
  const struct xa_elf *elf;
  const char *names;
  uint64_t last_address;
};

static void note_function(void *context, const struct xa_elf_function *function) {
  struct census *census = context;
  char name[XA_ELF_LONGEST_NAME];
  if (!xa_elf_function_name(census->elf, function, name)) return;
  census->names = xt_format("%s%s ", census->names, name);
  census->last_address = function->address;
}

static struct census take_census(const struct xa_elf *elf) {
  struct census census = {.elf = elf, .names = ""};
  if (!xa_elf_each_function(elf, note_function, &census)) census.names = "unreadable";
  return census;
}

Test(elf, reads_sections_symbols_and_the_build_id) {
  struct xa_elf elf;
  cr_assert_eq(xa_elf_open(&elf, fixture), 0);
  char id[XA_BUILD_ID_TEXT_SIZE];
  xa_build_id_text(elf.build_id, elf.build_id_size, id);
  cr_expect_str_eq(id, "0123456789abcdef");
  char *greeting = xa_elf_load_section(&elf, xa_elf_find_section(&elf, "greeting"));
  cr_expect_str_eq(greeting, "hello");
  cr_expect_null(xa_elf_find_section(&elf, "absent"));
  cr_expect_str_eq(take_census(&elf).names, "even odd ");
  xa_free(greeting);
  xa_elf_close(&elf);
  cr_expect_eq(xa_memory_used(), 0);
}

Test(elf, drops_the_thumb_bit_only_on_arm) {
  struct xa_elf elf;
  cr_assert_eq(xa_elf_open(&elf, fixture), 0);
  cr_expect_eq(take_census(&elf).last_address % 2, 1);
  elf.header.e_machine = EM_ARM;
  cr_expect_eq(take_census(&elf).last_address % 2, 0);
  xa_elf_close(&elf);
}

Test(elf, says_why_it_refuses) {
  struct xa_elf elf;
  const char *fifo = xt_format("%s/fifo", xt_temp_dir());
  cr_assert_eq(mkfifo(fifo, 0600), 0);
  cr_expect_eq(xa_elf_open(&elf, fifo), -ENOEXEC);
  cr_expect_eq(xa_elf_open(&elf, xt_temp_file("script", "#!/bin/sh\necho hello\n")), -ENOEXEC);
  cr_expect_eq(xa_elf_open(&elf, xt_format("%s/absent", xt_temp_dir())), -ENOENT);

  size_t size;
  char *bytes = xt_read_file(fixture, &size);
  size_t used = xa_memory_used();
  for (size_t cut = EI_NIDENT; cut < size; cut += 37) {
    cr_assert_eq(xa_elf_open_memory(&elf, bytes, cut), -EBADMSG);
  }
  bytes[EI_CLASS] = ELFCLASS32;
  cr_expect_eq(xa_elf_open_memory(&elf, bytes, size), -ENOTSUP);
  cr_expect_eq(xa_memory_used(), used);
}

Test(elf, a_file_that_shrinks_while_open_gives_errors) {
  size_t size;
  const char *bytes = xt_read_file(fixture, &size);
  const char *path = xt_temp_file("copy.so", "");
  FILE *copy = fopen(path, "w");
  cr_assert_eq(fwrite(bytes, 1, size, copy), size);
  fclose(copy);

  struct xa_elf elf;
  cr_assert_eq(xa_elf_open(&elf, path), 0);
  cr_expect(xa_elf_is_unchanged(&elf));
  cr_assert_eq(truncate(path, 0), 0);
  cr_expect_str_eq(take_census(&elf).names, "unreadable");
  cr_expect_null(xa_elf_load_section(&elf, xa_elf_find_section(&elf, "greeting")));
  cr_expect_not(xa_elf_is_unchanged(&elf));
  xa_elf_close(&elf);
}

Test(elf, reads_the_vdso_from_memory) {
  struct xa_elf elf;
  cr_assert(xa_elf_open_loaded(&elf, &(struct xa_loaded){.path = "[vdso]"}));
  xt_expect_contains(take_census(&elf).names, "clock_gettime");
  xa_elf_close(&elf);
}
