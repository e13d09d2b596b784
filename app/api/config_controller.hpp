#pragma once

#include <atomic>
#include <cstdint>
#include <expected>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <muster/app/api/backend_node.hpp>
#include <muster/app/auth/key_ring.hpp>
#include <muster/app/config/config.hpp>
#include <muster/app/config/environment.hpp>
#include <muster/app/process/periodic_task.hpp>
#include <muster/app/store/override_store.hpp>

namespace muster::api {

enum class reload_failure {
  rejected,           ///< Nothing was changed.
  store_unavailable,  ///< The config may or may not have been stored.
  partially_applied,  ///< The config is stored, but some active node has not applied it.
};

struct reload_error {
  reload_failure kind;
  std::string message;
};

/// Applies all runtime changes to a node: config reloads, and the API keys, operator overrides and
/// cluster config in the store, which it polls. Thread-safe.
class config_controller {
 public:
  using universe_list = std::vector<universe_settings>;

  using config_listener = std::function<void(const config&)>;

  /// Opens the stores of `node` and applies `initial_config`, or throws. `node` receives the
  /// universe settings, with overrides applied, whenever the config or the overrides change.
  /// `on_config_loaded` receives each applied config. `node` and `keys` must outlive this object.
  /// `environment` provides the keys of universes that only another node's file defines.
  config_controller(backend_node& node, key_ring& keys, std::filesystem::path data_directory,
                    std::function<config()> read_config, const config& initial_config,
                    environment_map environment, config_listener on_config_loaded);

  // The following functions block on the store.

  /// In a cluster, stores `initial_config` unless it is stale, and applies the cluster's config.
  /// Call once, when nothing else can fail the startup, so that a failed start changes no node.
  void complete_startup();

  /// Applies `new_config`, in a cluster on every active node.
  std::expected<void, reload_error> reload_config(const config& new_config);
  /// Calls `read_config`, applies the result and logs the outcome.
  std::expected<void, reload_error> reload_config();

  /// Stores the override if `is_active`, and otherwise removes it. Returns all overrides of
  /// `universe`. Throws if the store fails.
  override_set set_override(const universe_id& universe,
                            const operator_override& requested_override, bool is_active);

  // The following functions do not block.

  [[nodiscard]] std::shared_ptr<const universe_list> get_universes() const {
    return universes_.load();
  }
  /// Returns the response body of `GET /admin/config`, or null until `complete_startup`.
  [[nodiscard]] std::shared_ptr<const std::string> get_config_json() const {
    return config_json_.load();
  }
  [[nodiscard]] std::uint64_t get_reload_count() const { return reload_count_; }
  [[nodiscard]] std::uint64_t get_failed_reload_count() const { return failed_reload_count_; }

 private:
  std::expected<config, reload_error> read_config_file() const;
  /// Returns the revision under which `new_config` is stored, or 0 if it is not shared.
  std::expected<std::int64_t, reload_error> store_and_apply_config(const config& new_config);
  [[nodiscard]] bool can_share_config(const config& candidate) const;
  void refresh_cluster_config();
  void apply_revision(const stored_config& latest);
  [[nodiscard]] config parse_revision(const stored_config& latest) const;
  void apply_config(config new_config);
  void publish_status(const stored_config& latest, const std::optional<std::string>& error);
  void issue_missing_keys(const config& new_config) const;
  void update_key_ring(std::vector<key_record> keys);
  void refresh_overrides();
  void apply_settings();
  [[nodiscard]] override_set get_overrides(const universe_id& universe) const;

  backend_node& node_;
  key_ring& key_ring_;
  std::unique_ptr<key_store> key_store_ = node_.open_key_store();
  std::unique_ptr<override_store> override_store_ = node_.open_override_store();
  shared_config* shared_config_ = node_.get_shared_config();
  std::filesystem::path data_directory_;
  environment_map environment_;
  std::function<config()> read_config_;
  config_listener on_config_loaded_;
  std::mutex state_mutex_;
  std::mutex reload_mutex_;  ///< Serializes reloads, so that the config read last is applied last.
  config file_config_;       ///< The config that this node loaded last.
  config config_;            ///< The config that this node applies.
  std::int64_t known_revision_ = 0;
  std::int64_t applied_revision_ = 0;  ///< Differs from `known_revision_` after a parse error.
  std::vector<stored_override> overrides_;
  std::atomic<std::shared_ptr<const universe_list>> universes_;
  std::atomic<std::shared_ptr<const std::string>> config_json_;
  std::atomic<std::uint64_t> reload_count_ = 0;
  std::atomic<std::uint64_t> failed_reload_count_ = 0;
  std::optional<periodic_task> poll_task_;
};

}  // namespace muster::api
