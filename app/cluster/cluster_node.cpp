#include <muster/app/cluster/cluster_node.hpp>

#include <algorithm>
#include <format>
#include <iterator>
#include <thread>

#include <muster/app/api/api_router.hpp>
#include <muster/app/cluster/config_store.hpp>
#include <muster/app/cluster/placement.hpp>
#include <muster/app/store/postgres/postgres_keys.hpp>
#include <muster/app/store/postgres/postgres_overrides.hpp>
#include <muster/app/store/postgres/postgres_storage.hpp>

namespace muster::cluster {
namespace {

constexpr std::chrono::milliseconds heartbeat_interval = 250ms;
constexpr std::chrono::milliseconds lease_check_interval = 100ms;
/// Time for every node to read a new node's key, or to renew its lease after a database outage.
constexpr std::chrono::milliseconds readiness_delay = 1s;
constexpr std::chrono::milliseconds config_apply_timeout = 5s;
constexpr std::chrono::milliseconds config_apply_check_interval = 50ms;

/// Returns true if `node` is active and has applied neither `revision` nor a later one.
bool is_outdated(const cluster_member& node, std::int64_t revision) {
  return !node.is_standby() && (!node.report || node.report->config.applied_revision < revision);
}

}  // namespace

cluster_node::cluster_node(event_loop& loop, const postgres::address& database_address,
                           std::chrono::milliseconds lease_duration,
                           std::optional<std::string> advertised_address)
    : database_address_{database_address},
      lease_duration_{lease_duration},
      advertised_address_{std::move(advertised_address)},
      lease_store_{database_address, make_key_record(node_key_, key_kind::node), lease_duration},
      owned_universes_{
          loop, {}, std::bind_front(postgres::open_storage, lease_store_.open_session())},
      forwarder_{loop.get_io_contexts(), node_key_} {}

cluster_node::~cluster_node() {
  if (!heartbeat_task_) return;
  heartbeat_task_.reset();
  owned_universes_.stop_all_universes("this node is stopping");
  try {
    lease_store_.leave_cluster();
  } catch (const std::exception& error) {
    spdlog::warn("cannot release the lease, so other nodes must wait until it expires: {}",
                 error.what());
  }
}

std::unique_ptr<key_store> cluster_node::open_key_store() const {
  return postgres::open_key_store(database_address_);
}

std::unique_ptr<override_store> cluster_node::open_override_store() const {
  return postgres::open_override_store(database_address_);
}

void cluster_node::reconfigure_universes(const std::vector<universe_settings>& universes) {
  owned_universes_.update_settings(universes);
}

void cluster_node::announce_address(const std::string& listen_address) {
  local_member_.address = resolve_advertised_address(advertised_address_.value_or(listen_address));
  spdlog::info("joining the cluster as node {} at {}", lease_store_.get_node_id().text,
               local_member_.address);
  watchdog_task_.emplace("check the lease", lease_check_interval,
                         [this] { owned_universes_.stop_expired_universes(); });
  heartbeat_task_.emplace("send the cluster heartbeat", heartbeat_interval,
                          [this] { send_heartbeat(); });
}

bool cluster_node::is_ready() const {
  return has_established_lease() && !is_standby_;
}

bool cluster_node::has_established_lease() const {
  const auto now = lease_clock::now();
  return now < lease_valid_until_.load() && now >= ready_at_.load();
}

void cluster_node::submit_request(const universe_id& universe, link_request request,
                                  std::function<void(link_reply)> on_reply) const {
  owned_universes_.submit_request(universe, std::move(request), std::move(on_reply));
}

std::shared_ptr<const backend> cluster_node::find_backend(const universe_id& universe) const {
  return owned_universes_.find_backend(universe);
}

http::body_handler cluster_node::make_forward_handler(const universe_id& universe,
                                                      std::string_view path) const {
  if (owned_universes_.is_serving(universe) || lease_clock::now() >= lease_valid_until_.load())
    return nullptr;
  const auto state = cluster_state_.load();
  const auto owner = state->owners.find(universe);
  if (owner == state->owners.end() || owner->second.node == lease_store_.get_node_id())
    return nullptr;
  return std::bind_front(&forwarder::send_request, &forwarder_, owner->second.node,
                         api::make_forwarded_path(universe, path));
}

std::string cluster_node::get_cluster_json() const {
  return to_json(*cluster_state_.load(), lease_store_.get_node_id());
}

stored_config cluster_node::store_config(const config_source& file) {
  return write_config(database_address_, file);
}

stored_config cluster_node::offer_startup_config(const config_source& file) {
  return write_startup_config(database_address_, file);
}

std::optional<stored_config> cluster_node::fetch_changed_config(std::int64_t known_revision) {
  const std::int64_t observed_revision = cluster_state_.load()->config_revision;
  if (observed_revision == 0 || observed_revision == known_revision) return std::nullopt;
  // The heartbeat's snapshot can be older than a revision that this node has just stored.
  auto latest = read_latest_config(database_address_);
  if (latest && latest->revision == known_revision) return std::nullopt;
  return latest;
}

void cluster_node::set_config_status(const config_status& status) {
  config_status_.store(std::make_shared<const config_status>(status));
}

std::vector<std::string> cluster_node::wait_until_applied(std::int64_t revision) const {
  const auto deadline = lease_clock::now() + config_apply_timeout;
  const auto is_pending = [revision](const auto& entry) {
    return entry.second.report && is_outdated(entry.second, revision);
  };
  auto state = cluster_state_.load();
  while (std::ranges::any_of(state->nodes, is_pending) && lease_clock::now() < deadline) {
    std::this_thread::sleep_for(config_apply_check_interval);
    state = cluster_state_.load();
  }
  std::vector<std::string> descriptions;
  for (const auto& [id, node] : state->nodes) {
    if (!is_outdated(node, revision)) continue;
    descriptions.push_back(std::format(
        "node {} at {} {}", id.text, node.address,
        node.report ? "has not applied it yet" : "runs Muster 0.1, which reads only its own file"));
  }
  return descriptions;
}

void cluster_node::send_heartbeat() {
  const auto current_config_status = config_status_.load();
  if (!current_config_status) return;
  // A node that lost the database was probably disconnected itself, so its failed probes must not
  // count against the others.
  if (lease_clock::now() >= lease_valid_until_.load()) prober_.clear_targets();
  update_offered_universes();
  // The database starts the lease later than this point. The 10% margin covers clock drift.
  const auto lease_deadline = lease_clock::now() + lease_duration_ * 9 / 10;
  lease_store_.renew_lease(local_member_, {prober_.get_results(), *current_config_status});
  const auto state = std::make_shared<const cluster_state>(lease_store_.read_cluster_state());

  owned_universes_.extend_leases(state->owners, lease_deadline);
  forwarder_.update_peers(state);
  prober_.update_targets(*state);
  cluster_state_.store(state);
  if (const auto now = lease_clock::now(); now >= lease_valid_until_.load())
    ready_at_ = now + readiness_delay;
  lease_valid_until_ = lease_deadline;

  update_standby_state(*state);
  if (!is_standby_) rebalance_universes(*state);
  evict_expired_nodes(*state);
}

/// Offers the configured universes, or none on standby, and releases all others.
void cluster_node::update_offered_universes() {
  std::set<universe_id> offered;
  if (!is_standby_) offered = owned_universes_.get_configured_universes();
  std::vector<universe_id> removed;
  std::ranges::set_difference(local_member_.universes, offered, std::back_inserter(removed));
  for (const universe_id& universe : removed)
    owned_universes_.stop_universe(universe, "this node no longer offers it");
  lease_store_.release_universes(removed);
  local_member_.universes = std::move(offered);
}

void cluster_node::update_standby_state(const cluster_state& state) {
  const auto standby_nodes = select_standby_nodes(state);
  const auto it = standby_nodes.find(lease_store_.get_node_id());
  is_standby_ = it != standby_nodes.end();
  if (!is_standby_) {
    if (std::exchange(logged_standby_reason_, std::nullopt))
      spdlog::info("this node is active again");
    return;
  }
  const standby_reason& reason = it->second;
  if (reason.cause == standby_cause::awaiting_probes || reason == logged_standby_reason_) return;
  logged_standby_reason_ = reason;
  spdlog::warn("this node is on standby: {}", describe_standby_reason(reason));
}

void cluster_node::rebalance_universes(const cluster_state& state) {
  std::vector<universe_id> to_release;
  std::vector<universe_id> to_acquire;
  for (const auto& [universe, assigned_node] : compute_placement(state)) {
    const auto owner = state.owners.find(universe);
    const bool is_unowned = owner == state.owners.end();
    const bool is_owned_locally = !is_unowned && owner->second.node == lease_store_.get_node_id();
    if (assigned_node != lease_store_.get_node_id() && is_owned_locally)
      to_release.push_back(universe);
    if (assigned_node == lease_store_.get_node_id() && (is_unowned || is_owned_locally) &&
        !owned_universes_.is_serving(universe))
      to_acquire.push_back(universe);
  }
  for (const universe_id& universe : to_release)
    owned_universes_.stop_universe(universe, "rebalancing to a node with fewer universes");
  lease_store_.release_universes(to_release);
  for (const auto& [universe, ownership] : lease_store_.acquire_universes(to_acquire))
    owned_universes_.start_universe(universe, ownership, lease_valid_until_);
}

void cluster_node::evict_expired_nodes(const cluster_state& state) {
  // After a database outage every lease has expired, so the first node to reconnect must wait.
  if (!has_established_lease()) return;
  if (std::ranges::none_of(state.nodes,
                           [](const auto& entry) { return entry.second.lease_expired; }))
    return;
  for (const node_id& evicted_node : lease_store_.evict_expired_nodes())
    spdlog::warn("evicted node {}, whose lease expired", evicted_node.text);
}

}  // namespace muster::cluster
