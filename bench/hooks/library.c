void in_library(void) {
  __asm__ volatile("");
}
