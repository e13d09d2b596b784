#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#include <muster/actors/backend.hpp>
#include <muster/app/store/universe_ownership.hpp>

namespace muster::cluster {

using lease_clock = std::chrono::steady_clock;

/// The universes that this node runs. Each period of ownership gets its own `backend`, so that
/// backend's fencing token is constant and stopping it delays no other universe. Thread-safe; no
/// call performs I/O.
class owned_universes {
 public:
  using storage_factory = std::function<std::shared_ptr<storage>(const ownership_map&)>;

  owned_universes(runtime& actor_runtime, const std::vector<universe_settings>& universes,
                  storage_factory open_storage);

  /// Replaces the settings of current and future universes, and stops any running universe that is
  /// not in `universes`.
  void update_settings(const std::vector<universe_settings>& universes);
  [[nodiscard]] std::set<universe_id> get_configured_universes() const;

  /// Loads `universe` and serves it until `lease_deadline`. Does nothing if it is no longer
  /// configured.
  void start_universe(const universe_id& universe, const universe_ownership& ownership,
                      lease_clock::time_point lease_deadline);
  void stop_universe(const universe_id& universe, std::string_view reason);
  void stop_all_universes(std::string_view reason);

  /// Extends to `lease_deadline` each universe whose ownership `owners` confirms, and stops the
  /// others. Also stops a universe whose lease has already expired, because its timers kept running
  /// while its game servers could not reach it.
  void extend_leases(const ownership_map& owners, lease_clock::time_point lease_deadline);
  void stop_expired_universes();

  [[nodiscard]] bool is_serving(const universe_id& universe) const;
  /// Returns null unless this node is serving `universe`.
  [[nodiscard]] std::shared_ptr<const backend> find_backend(const universe_id& universe) const;

  /// Passes `request` to the universe's backend. After the lease deadline every reply is
  /// `unavailable`, including replies to pending polls.
  void submit_request(const universe_id& universe, link_request request,
                      std::function<void(link_reply)> on_reply) const;

 private:
  using atomic_deadline = std::atomic<lease_clock::time_point>;

  struct universe_instance {
    universe_instance(runtime& actor_runtime, std::shared_ptr<storage> match_storage,
                      const universe_settings& settings, universe_ownership initial_ownership,
                      lease_clock::time_point initial_deadline);

    universe_ownership ownership;
    /// Shared with reply callbacks, which must not keep the backend alive.
    std::shared_ptr<atomic_deadline> lease_deadline;
    backend universe_backend;
  };

  using instance_map = std::map<universe_id, std::shared_ptr<universe_instance>>;

  [[nodiscard]] std::shared_ptr<const universe_instance> find_active_instance(
      const universe_id& universe) const;
  void stop_universe_locked(const universe_id& universe, std::string_view reason);
  void update_instances(const std::function<void(instance_map&)>& mutate);

  runtime& runtime_;
  storage_factory open_storage_;
  std::map<universe_id, universe_settings> settings_;
  std::atomic<std::shared_ptr<const instance_map>> instances_{
      std::make_shared<const instance_map>()};
  mutable std::mutex update_mutex_;  ///< Not locked on the request path.
};

}  // namespace muster::cluster
