/* Uses the optional header to split its profile by endpoint. */
#include <stdio.h>
#include <xray_agent.h>

__attribute__((noinline)) static void respond(const char *route) {
  printf("200 %s\n", route);
}

static void serve(const char *route) {
  xray_agent_set_label("endpoint", route);
  respond(route);
  xray_agent_clear_labels();
}

int main(void) {
  serve("/cart");
  serve("/cart");
  serve("/pay");
  return 0;
}
