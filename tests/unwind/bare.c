/* Built without unwind tables or sleds. */
__attribute__((disable_tail_calls)) void call_without_tables(void (*function)(void)) {
  function();
}
