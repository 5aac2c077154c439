/* A small shop on HTTP, to be profiled. README.md says what there is to find. */
#include <arpa/inet.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "examples/service/load.h"
#include "examples/service/server.h"
#include "examples/service/shop.h"

static const char usage[] =
    "Usage: shop [OPTION]...\n"
    "  --address IPV4  where to listen (127.0.0.1)\n"
    "  --port PORT     0 takes any that is free (8080)\n"
    "  --load RATE     send itself RATE requests a second; 0 is as many as it can take\n"
    "  --clients N     over N connections (2)\n"
    "  --seconds N     stop after this long; otherwise SIGINT or SIGTERM stops it\n";

struct options {
  struct sockaddr_in address;
  double rate; /* Negative for no load. */
  double clients, seconds;
};

static _Noreturn void refuse(void) {
  fputs(usage, stderr);
  exit(2);
}

static double number_in(const char *text, double least, double most) {
  char *end;
  double number = strtod(text, &end);
  if (end == text || *end || !(number >= least && number <= most)) refuse();
  return number;
}

static struct options read_options(int argc, char **argv) {
  static const struct option names[] = {
      {"address", required_argument, NULL, 'a'},
      {"port", required_argument, NULL, 'p'},
      {"load", required_argument, NULL, 'l'},
      {"clients", required_argument, NULL, 'c'},
      {"seconds", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {0},
  };
  struct options options = {
      .address = {.sin_family = AF_INET,
                  .sin_port = htons(8080),
                  .sin_addr = {htonl(INADDR_LOOPBACK)}},
      .rate = -1,
      .clients = 2,
      .seconds = 1e9,
  };
  for (int code; (code = getopt_long(argc, argv, "", names, NULL)) != -1;) {
    switch (code) {
      case 'a':
        if (inet_pton(AF_INET, optarg, &options.address.sin_addr) != 1) refuse();
        break;
      case 'p':
        options.address.sin_port = htons((uint16_t)number_in(optarg, 0, 65535));
        break;
      case 'l':
        options.rate = number_in(optarg, 0, 1e9);
        break;
      case 'c':
        options.clients = number_in(optarg, 1, MOST_CLIENTS);
        break;
      case 's':
        options.seconds = number_in(optarg, 0, 1e9);
        break;
      case 'h':
        fputs(usage, stdout);
        exit(0);
      default:
        refuse();
    }
  }
  if (optind < argc) refuse();
  return options;
}

int main(int argc, char **argv) {
  struct options options = read_options(argc, argv);

  /* Waiting for these, and then returning from main, lets the agent send its last profile. */
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, NULL);

  shop_open();
  bool has_load = options.rate >= 0;
  if (!start_server(&options.address) ||
      (has_load && !start_load(&options.address, (unsigned)options.clients, options.rate))) {
    perror("shop: cannot start");
    return 1;
  }
  printf("shop: listening on http://%s:%d\n", inet_ntoa(options.address.sin_addr),
         ntohs(options.address.sin_port));
  fflush(stdout);

  struct timespec limit = {.tv_sec = (time_t)options.seconds};
  limit.tv_nsec = (long)((options.seconds - (double)limit.tv_sec) * 1e9);
  while (sigtimedwait(&stop, NULL, &limit) < 0 && errno == EINTR) continue;
  return !has_load || stop_load() ? 0 : 1;
}
