#include <stdlib.h>
#include <xray_agent.h>

__attribute__((noinline)) static void plugin_step(void) {
  void *volatile block = malloc(100);
  free(block);
}

int run_plugin(void) {
  xray_agent_set_label("from", "plugin");
  for (int i = 0; i < 5; i++) plugin_step();
  xray_agent_clear_labels();
  return xray_agent_flush();
}
