#include <muster/app/api/process_usage.hpp>

#include <ctime>
#include <fstream>

#include <unistd.h>

namespace muster::api {

process_usage measure_process_usage() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> mapped_pages >> resident_pages;
  return {.cpu_time = std::chrono::duration<double>{std::clock()} / CLOCKS_PER_SEC,
          .resident_bytes = resident_pages * static_cast<std::uint64_t>(getpagesize())};
}

}  // namespace muster::api
