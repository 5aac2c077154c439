/* Lets the example service link without the agent, so that its baseline has none of it. */
#include <xray_agent.h>

int xray_agent_set_label(const char *key, const char *value) {
  (void)key;
  (void)value;
  return 0;
}

void xray_agent_clear_labels(void) {}

void xray_agent_set_span(uint64_t span_id, uint64_t local_root_span_id) {
  (void)span_id;
  (void)local_root_span_id;
}
