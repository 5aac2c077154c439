#include "agent/features.h"

const struct xa_feature *xa_features[XA_MAX_FEATURES + 1];

void xa_features_start(const struct xa_feature *feature, const struct xa_settings *settings) {
  size_t count = 0;
  while (xa_features[count]) count++;
  if (count < XA_MAX_FEATURES && feature->start(settings)) xa_features[count] = feature;
}
