#pragma once

#include <cstddef>
#include <filesystem>

namespace muster::bench {

struct memory_usage {
  std::size_t server_count = 0;  ///< The number of servers in the measurement.
  std::size_t player_count = 0;
  std::size_t bytes_per_idle_server = 0;
  std::size_t bytes_per_searching_player = 0;
};

/// Measures memory growth in a newly started backend, so that free heap space cannot hide it. First
/// `server_count` servers with no players open links and long polls. Then ten players on each
/// server start searches that cannot match.
[[nodiscard]] memory_usage measure_memory_usage(const std::filesystem::path& executable,
                                                std::size_t server_count);

}  // namespace muster::bench
