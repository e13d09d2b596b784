#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <muster/messages/stats.hpp>

namespace muster::api {

/// Counts HTTP responses by route and status code. Thread-safe.
class request_counters {
 public:
  void record_response(std::string_view target, unsigned status) {
    std::size_t route_index = 0;
    while (!target.starts_with(route_prefixes.at(route_index).first)) ++route_index;
    if (status < status_code_limit)
      counts_.at(route_index).at(status).fetch_add(1, std::memory_order_relaxed);
  }

  [[nodiscard]] std::vector<request_count> get_counts() const {
    std::vector<request_count> result;
    for (std::size_t route_index = 0; route_index < route_prefixes.size(); ++route_index) {
      for (unsigned status = 0; status < status_code_limit; ++status) {
        if (const std::uint64_t count = counts_.at(route_index).at(status); count > 0)
          result.push_back({std::string{route_prefixes.at(route_index).second}, status, count});
      }
    }
    return result;
  }

 private:
  static constexpr unsigned status_code_limit = 600;
  /// Pairs of path prefix and route label. The empty prefix matches every other path.
  static constexpr auto route_prefixes =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"/v1/poll", "poll"},
                                                                    {"/v1/events", "events"},
                                                                    {"/v1/link", "link"},
                                                                    {"/node/", "forwarded"},
                                                                    {"/admin/", "admin"},
                                                                    {"/metrics", "metrics"},
                                                                    {"/dashboard", "dashboard"},
                                                                    {"/healthz", "healthz"},
                                                                    {"", "other"}});

  std::array<std::array<std::atomic<std::uint64_t>, status_code_limit>, route_prefixes.size()>
      counts_{};
};

}  // namespace muster::api
