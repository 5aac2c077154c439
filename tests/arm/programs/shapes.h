/* Functions that clang compiles to each way of starting and ending that ARM has. */
#pragma once

struct quad {
  double a, b, c, d;
};

struct large {
  long items[8];
};

void leaf(void);
int digits(int a, int b, int c, int d);

void returns_early(int skips);
int returns_midway(int stops);
void tail_calls_if(int calls);
int tail_calls_through_pointer(int a, int b, int c, int d);
int saves_many(int seed);
int adds_up(int count, ...);
struct quad makes_quad(double first);
struct large makes_large(long first);
void spins(volatile int *count);
void interprets(const volatile unsigned char *code, volatile int *state);
