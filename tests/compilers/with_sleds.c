void with_sleds(void (*callback)(void)) {
  callback();
  __asm__ volatile("");
}
