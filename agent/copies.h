/* A process may hold several copies of the agent: the archive in the program, say, and the shared
 * library by LD_PRELOAD or through a plugin. The one that was loaded first profiles the process.
 * The others stay off and pass their API calls to it. A program does not export its symbols, so the
 * copies find each other by an ELF note. */
#pragma once

#include <stdbool.h>

#define XA_NOTE_OWNER "xray-agent"

/* Marks this copy with a note that leads to `table`, a hidden object. */
#define XA_COPIES_PUBLISH(table)                      \
  __asm__(                                            \
      ".pushsection .note.xray-agent, \"a\", %note\n" \
      ".balign 4\n"                                   \
      ".long 2f - 1f, 4, 1\n"                         \
      "1: .asciz \"" XA_NOTE_OWNER                    \
      "\"\n"                                          \
      "2: .balign 4\n"                                \
      ".long " #table                                 \
      " - .\n"                                        \
      ".popsection")

/* True if this is the first copy, which from now on cannot be unloaded. Once, at start. */
bool xa_copies_claim_process(void);

/* What the first copy published, if that is another one; otherwise NULL. */
const void *xa_copies_other_table(void);
