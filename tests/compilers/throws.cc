namespace shop {

static volatile int sink;

[[gnu::noinline]] void check(int order) {
  if (order % 2) throw order;
}

[[gnu::noinline]] void take(int order) {
  check(order);
  sink = order;
}

[[gnu::noinline]] void refund() {
  sink = 0;
}

}  // namespace shop

int main() {
  for (int order = 0; order < 100; order++) {
    try {
      shop::take(order);
    } catch (int) {
      shop::refund();
    }
  }
}
