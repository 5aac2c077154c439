# Only Clang can add sleds. Another one: make CC=clang-19
CC = clang
CFLAGS = -O2 -g
XRAY_FLAGS = -fxray-instrument -fxray-instruction-threshold=1

.INTERMEDIATE: primes.o

primes: primes.o
	$(CC) $(LDFLAGS) $^ $(shell pkg-config --libs xray_agent) -o $@

%.o: %.c
	$(CC) $(CFLAGS) $(XRAY_FLAGS) $(shell pkg-config --cflags xray_agent) -c $< -o $@
