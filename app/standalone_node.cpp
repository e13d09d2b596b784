#include <muster/app/standalone_node.hpp>

#include <mutex>
#include <utility>

#include <muster/app/cluster/cluster_state.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>
#include <muster/app/store/sqlite/sqlite_overrides.hpp>
#include <muster/app/store/sqlite/sqlite_storage.hpp>

namespace muster {
namespace {

class standalone_node final : public backend_node {
 public:
  standalone_node(runtime& actor_runtime, const std::filesystem::path& data_directory)
      : data_directory_{data_directory},
        backend_{std::make_shared<backend>(actor_runtime, open_sqlite_storage(data_directory),
                                           std::vector<universe_settings>{})} {}

  std::unique_ptr<key_store> open_key_store() const override {
    return open_sqlite_key_store(data_directory_);
  }

  std::unique_ptr<override_store> open_override_store() const override {
    return open_sqlite_override_store(data_directory_);
  }

  shared_config* get_shared_config() override { return nullptr; }

  void reconfigure_universes(const std::vector<universe_settings>& universes) override {
    backend_->reconfigure(universes);
    const std::scoped_lock lock{cluster_state_mutex_};
    cluster_state_.owners.clear();
    for (const universe_settings& universe : universes)
      cluster_state_.owners[universe.id] = {node_id_};
  }

  void announce_address(const std::string& listen_address) override {
    const std::scoped_lock lock{cluster_state_mutex_};
    cluster_state_.nodes[node_id_].address = listen_address;
  }

  bool is_ready() const override { return backend_->ready(); }

  void submit_request(const universe_id& universe, link_request request,
                      std::function<void(link_reply)> on_reply) const override {
    backend_->submit(universe, std::move(request), std::move(on_reply));
  }

  std::shared_ptr<const backend> find_backend(const universe_id&) const override {
    return backend_;
  }

  bool has_store_per_universe() const override { return false; }

  http::body_handler make_forward_handler(const universe_id&, std::string_view) const override {
    return nullptr;
  }

  node_id get_node_id() const override { return node_id_; }

  std::string get_cluster_json() const override {
    const std::scoped_lock lock{cluster_state_mutex_};
    return to_json(cluster_state_, node_id_);
  }

 private:
  std::filesystem::path data_directory_;
  std::shared_ptr<backend> backend_;
  node_id node_id_{"local"};
  mutable std::mutex cluster_state_mutex_;
  /// Describes this node as a one-node cluster that owns every universe.
  cluster::cluster_state cluster_state_{.nodes = {{node_id_, {}}}};
};

}  // namespace

std::unique_ptr<backend_node> make_standalone_node(runtime& actor_runtime,
                                                   const std::filesystem::path& data_directory) {
  return std::make_unique<standalone_node>(actor_runtime, data_directory);
}

}  // namespace muster
