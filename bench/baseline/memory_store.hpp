#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>

#include <muster/bench/baseline/published_match.hpp>
#include <muster/bench/platform/strategy.hpp>
#include <muster/bench/simulation/simulation_context.hpp>

namespace muster::bench::baseline {

/// Simulates one Roblox `MemoryStoreHashMap`, including the per-game quotas on request units and
/// size.
class memory_store {
 public:
  /// A claim's access code, or a roster.
  using value = std::variant<std::string, published_match>;

  struct reply {
    bool threw = false;
    std::optional<value> stored_value;  ///< The key's value after the call.
  };
  using completion_handler = std::function<void(reply)>;

  /// Every value expires `lifetime` after it is written.
  memory_store(simulation_context& context, duration lifetime)
      : context_(context), lifetime_(lifetime) {}

  // Each call takes effect halfway through its latency. `on_complete` is not called if `caller` has
  // stopped.
  void get(script_host& caller, std::string key, completion_handler on_complete);
  void set(script_host& caller, std::string key, value new_value, completion_handler on_complete);
  /// `UpdateAsync`, with a transform that lets the first writer win.
  void set_if_absent(script_host& caller, std::string key, value new_value,
                     completion_handler on_complete);
  void remove(script_host& caller, std::string key, completion_handler on_complete);

  /// Changes the number of online users, on which both quotas depend.
  void add_users(std::ptrdiff_t delta);

  [[nodiscard]] std::size_t get_call_count() const { return call_count_; }
  [[nodiscard]] std::size_t get_over_quota_count() const { return over_quota_count_; }

 private:
  struct entry {
    value stored_value;
    simulation_time expiry_time;
  };

  /// Returns false if the size quota rejected the operation.
  using operation = std::function<bool(const std::string& key)>;

  void start_call(script_host& caller, std::string key, int units, operation apply,
                  completion_handler on_complete);
  reply execute_call(const std::string& key, int units, const operation& apply);
  bool try_consume_units(int units);
  bool try_write(const std::string& key, const value& new_value);
  void erase(const std::string& key);

  simulation_context& context_;
  duration lifetime_;
  std::unordered_map<std::string, entry> entries_;
  std::ptrdiff_t user_count_ = 0;
  std::ptrdiff_t peak_user_count_ = 0;
  std::ptrdiff_t used_bytes_ = 0;
  std::ptrdiff_t units_used_ = 0;
  simulation_time quota_window_end_;
  std::size_t call_count_ = 0;
  std::size_t over_quota_count_ = 0;
};

}  // namespace muster::bench::baseline
