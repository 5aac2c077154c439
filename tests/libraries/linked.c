void run(long calls);

int main(void) {
  run(100);
  return 0;
}
