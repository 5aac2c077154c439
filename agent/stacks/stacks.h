/* Tallies samples by stack. A key is a run of words: whatever splits the user's samples (labels, a
 * thread's name), then the frames. Any number of writers hold keys and count on them; one reader
 * drains the counts, and that frees every key that nobody holds.
 *
 * Nobody ever waits: a writer that is stopped midway, or lost to a fork, keeps one key's memory and
 * hinders no one. Racing writers may store one key twice, so the reader must merge. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define XA_STACK_MAX_WORDS 272

struct xa_stacks;

/* Stands for every key that did not fit. Its key has no words, and it is always valid. */
#define XA_STACK_OVERFLOW 0
typedef uint32_t xa_stack_id;

struct xa_stack_tally {
  uint64_t count, amount;
};

/* A table that grows to `most_bytes` and lasts for ever; NULL if there is no memory. */
struct xa_stacks *xa_stacks_new(size_t most_bytes);

/* Finds or stores a key of 1 to XA_STACK_MAX_WORDS words, and keeps it until it is released.
 * Context of these three: any. No lock, no malloc, errno kept. */
xa_stack_id xa_stacks_hold(struct xa_stacks *stacks, const uint64_t *words, size_t word_count);
void xa_stacks_count(struct xa_stacks *stacks, xa_stack_id held, struct xa_stack_tally tally);
void xa_stacks_release(struct xa_stacks *stacks, xa_stack_id held);

/* Copies a key and returns its length. Context: the reader, if the id has been held at some time
 * since its last drain. */
size_t xa_stacks_read(const struct xa_stacks *stacks, xa_stack_id id,
                      uint64_t words[XA_STACK_MAX_WORDS]);

typedef void xa_stacks_visitor(void *context, const uint64_t *words, size_t word_count,
                               struct xa_stack_tally tally);

/* Visits each key that was counted on since the last drain. Returns how many holds were answered
 * with XA_STACK_OVERFLOW in that time. Context: the reader. */
uint64_t xa_stacks_drain(struct xa_stacks *stacks, xa_stacks_visitor *visit, void *context);

/* Discards all counts in constant time; held keys stay. Context: the only thread, after a fork. */
void xa_stacks_forget_counts(struct xa_stacks *stacks);
