#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/actors/runtime/event_loop.hpp>
#include <muster/app/api/backend_node.hpp>
#include <muster/app/cluster/forwarder.hpp>
#include <muster/app/cluster/lease_store.hpp>
#include <muster/app/cluster/owned_universes.hpp>
#include <muster/app/cluster/prober.hpp>
#include <muster/app/cluster/standby.hpp>
#include <muster/app/process/periodic_task.hpp>

namespace muster::cluster {

/// This process as a cluster member. Renews its lease, serves its share of the universes, and
/// forwards requests for the others. Nodes discover each other only through the database.
class cluster_node final : public backend_node, private shared_config {
 public:
  /// The database must have Muster's tables. Other nodes forward requests to `advertised_address`,
  /// or to the listen address if it is `nullopt`.
  cluster_node(event_loop& loop, const postgres::address& database_address,
               std::chrono::milliseconds lease_duration,
               std::optional<std::string> advertised_address);

  /// Stops this node's universes, then releases them so that other nodes can acquire them
  /// immediately.
  ~cluster_node() override;

  cluster_node(const cluster_node&) = delete;
  cluster_node& operator=(const cluster_node&) = delete;

  [[nodiscard]] std::unique_ptr<key_store> open_key_store() const override;
  [[nodiscard]] std::unique_ptr<override_store> open_override_store() const override;
  [[nodiscard]] shared_config* get_shared_config() override { return this; }
  void reconfigure_universes(const std::vector<universe_settings>& universes) override;
  /// Starts the heartbeat.
  void announce_address(const std::string& listen_address) override;

  /// False while this node is on standby, and until its lease is established.
  [[nodiscard]] bool is_ready() const override;
  void submit_request(const universe_id& universe, link_request request,
                      std::function<void(link_reply)> on_reply) const override;
  [[nodiscard]] std::shared_ptr<const backend> find_backend(
      const universe_id& universe) const override;
  [[nodiscard]] bool has_store_per_universe() const override { return true; }
  [[nodiscard]] http::body_handler make_forward_handler(const universe_id& universe,
                                                        std::string_view path) const override;
  [[nodiscard]] node_id get_node_id() const override { return lease_store_.get_node_id(); }
  [[nodiscard]] std::string get_cluster_json() const override;

 private:
  stored_config store_config(const config_source& file) override;
  stored_config offer_startup_config(const config_source& file) override;
  std::optional<stored_config> fetch_changed_config(std::int64_t known_revision) override;
  void set_config_status(const config_status& status) override;
  [[nodiscard]] std::vector<std::string> wait_until_applied(std::int64_t revision) const override;

  /// True if the lease is valid and has been held long enough for the other nodes to observe it.
  [[nodiscard]] bool has_established_lease() const;
  void send_heartbeat();
  void update_offered_universes();
  void update_standby_state(const cluster_state& state);
  void rebalance_universes(const cluster_state& state);
  void evict_expired_nodes(const cluster_state& state);

  std::string node_key_ = generate_key();  ///< Never stored. Other nodes read its hash.
  postgres::address database_address_;
  std::chrono::milliseconds lease_duration_;
  std::optional<std::string> advertised_address_;
  cluster_member local_member_;
  lease_store lease_store_;
  owned_universes owned_universes_;
  forwarder forwarder_;
  prober prober_{node_key_, lease_duration_};
  std::optional<standby_reason> logged_standby_reason_;

  std::atomic<bool> is_standby_ = true;
  std::atomic<std::shared_ptr<const config_status>> config_status_;
  std::atomic<std::shared_ptr<const cluster_state>> cluster_state_{
      std::make_shared<const cluster_state>()};
  std::atomic<lease_clock::time_point> ready_at_{lease_clock::time_point::max()};
  std::atomic<lease_clock::time_point> lease_valid_until_{lease_clock::time_point::min()};

  /// Separate from the heartbeat, which can block on the database.
  std::optional<periodic_task> watchdog_task_;
  std::optional<periodic_task> heartbeat_task_;
};

}  // namespace muster::cluster
