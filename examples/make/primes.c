/* Knows nothing of the agent: linking it is enough. The profile shows 10,000 calls of is_prime. */
#include <stdbool.h>
#include <stdio.h>

__attribute__((noinline)) static bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; divisor++) {
    if (number % divisor == 0) return false;
  }
  return number > 1;
}

int main(void) {
  int primes = 0;
  for (int number = 1; number <= 10000; number++) primes += is_prime(number);
  printf("%d primes\n", primes);
  return 0;
}
