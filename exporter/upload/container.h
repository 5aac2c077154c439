/* Which container this process runs in, as Datadog's agent wants to hear it. */
#pragma once

enum { XA_LONGEST_CONTAINER_ID = 80 };

/* Each is "" if unknown. */
struct xa_container_identity {
  char id[XA_LONGEST_CONTAINER_ID + 1];
  char entity_id[sizeof "ci-" + XA_LONGEST_CONTAINER_ID];
};

/* Reads /proc and /sys under `root`, which is "" outside tests. */
void xa_container_identify(const char *root, struct xa_container_identity *identity);
