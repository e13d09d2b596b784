#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <muster/app/auth/api_keys.hpp>
#include <muster/app/cluster/cluster_state.hpp>
#include <muster/app/store/postgres/postgres_session.hpp>

namespace muster::cluster {

/// One node's access to the lease and ownership tables in PostgreSQL. A node has one lease, timed
/// by the database's clock, that covers all its universes. Calls block, must not be concurrent, and
/// throw on failure.
class lease_store {
 public:
  /// The id of `node_key` becomes the node's id.
  lease_store(postgres::address database_address, const key_record& node_key,
              std::chrono::milliseconds lease_duration);

  [[nodiscard]] const node_id& get_node_id() const { return node_id_; }

  /// Opens a session whose timeouts prevent it from holding a lock beyond this node's lease.
  [[nodiscard]] std::shared_ptr<postgres::session> open_session() const;

  /// Sets the lease to expire `lease_duration` from now, and publishes `report`. An evicted node
  /// rejoins, owning no universes.
  void renew_lease(const cluster_member& local_member, const node_report& report);

  cluster_state read_cluster_state();

  /// Acquires each of `universes` that is unowned or already owned by this node, with a new fencing
  /// token. Returns the universes acquired.
  ownership_map acquire_universes(const std::vector<universe_id>& universes);
  void release_universes(const std::vector<universe_id>& universes);

  /// Deletes every node whose lease has expired, which releases its universes. Returns the deleted
  /// nodes.
  std::vector<node_id> evict_expired_nodes();

  /// Deletes this node's lease, which releases all its universes.
  void leave_cluster();

 private:
  postgres::address database_address_;
  node_id node_id_;
  std::string key_hash_;
  std::chrono::milliseconds lease_duration_;
  std::shared_ptr<postgres::session> session_ = open_session();
};

}  // namespace muster::cluster
