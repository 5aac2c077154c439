/* What the host said about a thread through xray_agent.h: its labels and its span. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

#define XA_LABELS_MAX_KEYS 8
#define XA_LABELS_MAX_VALUES 200 /* For each key. */
#define XA_LABELS_MAX_SETS 1024  /* Later combinations are folded into a few hundred more. */
#define XA_LABELS_LONGEST_KEY 63
#define XA_LABELS_LONGEST_VALUE 127

/* Stands for the values that did not fit. */
#define XA_LABELS_OTHER "[other]"

/* Names one combination of labels for the life of the process. 0 is no labels. */
typedef uint16_t xa_label_set;

struct xa_thread_context {
  uint64_t span_id, root_span_id; /* 0 when unset. */
  xa_label_set labels;
};

/* Features read this on the thread itself, from any context. */
extern XA_HIDDEN XA_THREAD_LOCAL struct xa_thread_context xa_thread_context;

/* The strings last as long as the process. */
struct xa_user_label {
  const char *key, *value;
};

/* Returns how many labels `set` has; 0 if there is no such set. Context: any. */
size_t xa_labels_read(xa_label_set set, struct xa_user_label labels[XA_LABELS_MAX_KEYS]);

/* Changes `*set` to the set that also has `key`=`value`, or lacks `key` if the value is NULL or
 * empty. Returns 0, -EINVAL or -ENOSPC. Context: any. No lock, no malloc, errno kept. */
int xa_labels_change(xa_label_set *set, const char *key, const char *value);

/* How many changes were folded or refused for want of room since this was last called. */
uint32_t xa_labels_take_losses(void);
