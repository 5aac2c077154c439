/* The features that are on. The list is made once, at start, and then only read. */
#pragma once

#include <stddef.h>

#include "agent/feature.h"
#include "base/macros.h"

#define XA_MAX_FEATURES 4

/* Ends with NULL. */
extern XA_HIDDEN const struct xa_feature *xa_features[XA_MAX_FEATURES + 1];

/* Adds the feature to the list if it starts. */
void xa_features_start(const struct xa_feature *feature, const struct xa_settings *settings);

/* Runs one hook of every feature that has it. */
#define XA_FEATURES_RUN(hook, ...)                                       \
  for (const struct xa_feature **each_ = xa_features; *each_; each_++) { \
    if ((*each_)->hook) (*each_)->hook(__VA_ARGS__);                     \
  }
