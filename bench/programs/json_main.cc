// Threads that write, parse and total JSON orders with nlohmann-json. One order in ten is cut
// short, and makes the parser throw. Prints a checksum.
//
//   json ROUNDS [THREADS]     (each thread does ROUNDS orders)
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <vector>

using nlohmann::json;

__attribute__((noinline)) std::string write_order(long number) {
  json order = {{"id", number}, {"customer", "c" + std::to_string(number % 97)}};
  for (long i = 0; i < 12; i++) {
    order["items"].push_back({{"sku", "item-" + std::to_string(number * i % 1000)},
                              {"count", 1 + (number + i) % 5},
                              {"price", static_cast<double>(number * i % 4000) / 4}});
  }
  std::string text = order.dump();
  if (number % 10 == 9) text.resize(text.size() / 2);
  return text;
}

__attribute__((noinline)) uint64_t total_order(const std::string &text) {
  const json order = json::parse(text);
  double total = 0;
  for (const json &item : order.at("items")) {
    total += item.at("price").get<double>() * item.at("count").get<int>();
  }
  return static_cast<uint64_t>(total);
}

__attribute__((noinline)) uint64_t handle_order(long number) {
  try {
    return total_order(write_order(number));
  } catch (const json::parse_error &error) {
    return error.byte;
  }
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10;
  std::vector<uint64_t> sums(argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 2);
  std::vector<std::thread> threads;
  threads.reserve(sums.size());
  for (uint64_t &sum : sums) {
    threads.emplace_back([rounds, &sum] {
      uint64_t own = 0;
      for (long i = 0; i < rounds; i++) own += handle_order(i);
      sum = own;
    });
  }
  uint64_t checksum = 0;
  for (size_t i = 0; i < threads.size(); i++) {
    threads[i].join();
    checksum += sums[i];
  }
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
