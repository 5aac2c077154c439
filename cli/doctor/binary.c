/* Diagnoses of a program or a library. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/views/units.h"
#include "cli/doctor/checkup.h"
#include "cli/doctor/facts.h"
#include "exporter/elf/elf.h"

#define SLED_FLAGS "-fxray-instrument -fxray-instruction-threshold=1"

static const char *locate(const char *name, char path[PATH_MAX]) {
  if (strchr(name, '/') || access(name, F_OK) == 0) return name;
  for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
    int length = (int)strcspn(folder, ":");
    snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name);
    if (access(path, X_OK) == 0) return path;
    folder += length;
  }
  return name;
}

static void check_agent(struct xa_checkup *checkup, const struct xa_binary_facts *facts) {
  if (facts->is_static) {
    xa_diagnose(checkup, "agent", XA_VERDICT_PROBLEM,
                "Link without -static. libxray_agent.a works in a program with a dynamic libc.",
                "It is fully static, which the agent does not support.");
  } else if (facts->has_shared_agent || facts->has_static_agent) {
    xa_diagnose(checkup, "agent", XA_VERDICT_OK, NULL, "Linked, as %s.",
                facts->has_shared_agent ? "a shared library" : "an archive");
  } else if (facts->is_library) {
    xa_diagnose(checkup, "agent", XA_VERDICT_OK, NULL,
                "It is a library, so the program that loads it may bring the agent.");
  } else {
    xa_diagnose(checkup, "agent", XA_VERDICT_WARNING,
                "Link with -lxray_agent, or start it with `xray-agent run`.",
                "Not linked, so on its own it makes no profile.");
  }
  if (facts->has_stock_runtime) {
    xa_diagnose(checkup, "runtime", XA_VERDICT_WARNING,
                "Keep -fxray-instrument for compiling, but take it off the link line.",
                "Clang's own XRay runtime is linked in. That is harmless while it is dormant, but "
                "it gets the program's __xray_* calls, and the agent leaves alone any sled that it "
                "patches.");
  }
}

static void check_sleds(struct xa_checkup *checkup, const struct xa_binary_facts *facts) {
  size_t total = facts->instrumented_count + facts->plain_count;
  struct xa_short_text with = xa_format_count((int64_t)facts->instrumented_count);
  struct xa_short_text all = xa_format_count((int64_t)total);
  if (facts->unknown_sled_count > 0) {
    xa_diagnose(checkup, "sleds", XA_VERDICT_PROBLEM, "Compile with Clang 14 or later.",
                "%zu sleds are of an unknown version.", facts->unknown_sled_count);
  } else if (facts->instrumented_count == 0 && facts->has_gcc_hooks) {
    xa_diagnose(checkup, "sleds", XA_VERDICT_OK, NULL, "None, but it has -finstrument-functions.");
  } else if (facts->instrumented_count == 0) {
    xa_diagnose(checkup, "sleds", XA_VERDICT_PROBLEM, "Compile with Clang and " SLED_FLAGS ".",
                "None, so it gives no calls, latencies or slow calls; only heap and CPU profiles.");
  } else if (facts->small_plain_count * 4 > total) {
    xa_diagnose(checkup, "sleds", XA_VERDICT_WARNING, "Compile every file with " SLED_FLAGS ".",
                "Only %s of %s functions have sleds, and %s of the rest are small. The threshold "
                "seems high (Clang's default is 200), or some files lack the flag. A small "
                "function that stalls will be taken for its caller.",
                with.text, all.text, xa_format_count((int64_t)facts->small_plain_count).text);
  } else if (facts->has_symbols) {
    xa_diagnose(checkup, "sleds", XA_VERDICT_OK, NULL, "In %s of %s functions.", with.text,
                all.text);
  } else {
    xa_diagnose(checkup, "sleds", XA_VERDICT_OK, NULL, "In %s functions.", with.text);
  }
}

static void check_symbols(struct xa_checkup *checkup, const struct xa_binary_facts *facts) {
  if (!facts->has_symbols) {
    xa_diagnose(checkup, "symbols", XA_VERDICT_WARNING,
                facts->has_build_id
                    ? "Strip with --strip-debug only, or install its debug file under "
                      "/usr/lib/debug. `go tool pprof UNSTRIPPED PROFILE` also names them later."
                    : "Strip with --strip-debug only, and link with -Wl,--build-id.",
                "Stripped, so most functions will show as addresses.");
  } else if (!facts->has_lines) {
    xa_diagnose(checkup, "symbols", XA_VERDICT_WARNING, "Compile with -g or -gline-tables-only.",
                "Names, but no files, lines or inlined frames.");
  } else {
    xa_diagnose(checkup, "symbols", XA_VERDICT_OK, NULL, "Names and lines%s.",
                facts->has_debug_file ? ", from a separate debug file" : "");
  }
  if (!facts->has_unwind_tables && !facts->is_static) {
    xa_diagnose(checkup, "stacks", XA_VERDICT_WARNING,
                "Compile with -fasynchronous-unwind-tables, and link with -Wl,--eh-frame-hdr.",
                "No unwind tables, so heap and CPU stacks may end early.");
  }
}

void xa_check_binary(struct xa_checkup *checkup, const char *name) {
  char found[PATH_MAX];
  const char *path = locate(name, found);
  struct xa_binary_facts facts;
  int error = xa_read_binary_facts(path, &facts);
  if (error) {
    const char *cure = error == -ENOTSUP ? "Run `doctor` on a machine of its own kind." : NULL;
    if (error == -ENOEXEC) cure = "If it is a script, name the program that it starts.";
    xa_diagnose(checkup, "binary", XA_VERDICT_PROBLEM, cure, "%s: %s.", path,
                xa_elf_error_text(error));
    return;
  }
  struct stat status;
  if (stat(path, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID))) {
    xa_diagnose(checkup, "binary", XA_VERDICT_WARNING, "Profile a copy that lacks the bit.",
                "%s is setuid or setgid, so it may ignore the settings and LD_PRELOAD.", path);
  }
  check_agent(checkup, &facts);
  check_sleds(checkup, &facts);
  check_symbols(checkup, &facts);
}
