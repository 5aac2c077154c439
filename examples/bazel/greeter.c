#include <stdio.h>
#include <xray_agent.h>

__attribute__((noinline)) static void greet(void) {
  printf("Hello from xray-agent %s\n", xray_agent_version());
}

int main(void) {
  greet();
  return 0;
}
