#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>

#include <muster/actors/backend.hpp>
#include <muster/actors/testing/simulated_runtime.hpp>

namespace muster::bench {

struct cost_totals {
  using cpu_duration = std::chrono::duration<double, std::milli>;

  cpu_duration cpu_time{};  ///< Of all actor turns, and of decoding the requests.
  cpu_duration longest_turn{};
  std::string longest_turn_actor;
  std::size_t request_bytes = 0;
  std::size_t max_reply_bytes = 0;
};

/// The production actors in virtual time, with the CPU time of every turn measured. A turn is one
/// actor's handling of one message, which includes encoding any reply.
class metered_backend {
 public:
  metered_backend(universe_settings settings, std::uint64_t seed);
  ~metered_backend();
  metered_backend(const metered_backend&) = delete;
  metered_backend& operator=(const metered_backend&) = delete;

  /// Returns nullopt if the request is too large as JSON. Throws if it exceeds any other limit, so
  /// a workload cannot contain a request that the server would reject.
  std::optional<link_reply> submit_request(const link_request& request);
  void advance(duration interval);
  /// Starts a new backend on the same store.
  void restart();

  [[nodiscard]] server_time get_server_time() const {
    return server_time{runtime_.now().time_since_epoch()};
  }
  [[nodiscard]] cost_totals get_totals() const;

 private:
  /// `actor_type` is null for the time that no actor runs.
  void switch_turn(const std::type_info* actor_type);

  testing::simulated_runtime runtime_;
  universe_settings settings_;
  std::shared_ptr<storage> database_;
  std::optional<backend> backend_;
  cost_totals totals_;
  cost_totals::cpu_duration turn_start_{};
  const std::type_info* running_actor_type_ = nullptr;
  const std::type_info* longest_turn_type_ = &typeid(void);
};

}  // namespace muster::bench
