/* A library all of whose code has BTI's landing pads, so that the loader guards it. */
static volatile int sink;

int guarded(void) {
  return sink;
}
