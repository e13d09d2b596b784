#include <muster/app/api/config_controller.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <muster/app/auth/key_files.hpp>
#include <muster/messages/log_fields.hpp>
#include <muster/messages/wire/overrides.hpp>

namespace muster::api {
namespace {

constexpr std::chrono::milliseconds store_poll_interval = 400ms;

/// A match function is code, so a stored config lacks it. Copies each one to the queue of the same
/// universe and name in `target`.
void copy_matcher_factories(const config& source, config& target) {
  for (const universe_settings& universe : source.universes) {
    const auto target_universe =
        std::ranges::find(target.universes, universe.id, &universe_settings::id);
    if (target_universe == target.universes.end()) continue;
    for (const queue_rules& queue : universe.queues) {
      if (!queue.make_matcher) continue;
      const auto target_queue =
          std::ranges::find(target_universe->queues, queue.name, &queue_rules::name);
      if (target_queue != target_universe->queues.end())
        target_queue->make_matcher = queue.make_matcher;
    }
  }
}

std::unexpected<reload_error> make_rejection(std::string message) {
  return std::unexpected{reload_error{reload_failure::rejected, std::move(message)}};
}

}  // namespace

config_controller::config_controller(backend_node& node, key_ring& keys,
                                     std::filesystem::path data_directory,
                                     std::function<config()> read_config,
                                     const config& initial_config, environment_map environment,
                                     config_listener on_config_loaded)
    : node_{node},
      key_ring_{keys},
      data_directory_{std::move(data_directory)},
      environment_{std::move(environment)},
      read_config_{std::move(read_config)},
      on_config_loaded_{std::move(on_config_loaded)},
      file_config_{initial_config},
      overrides_{override_store_->list_overrides()} {
  issue_missing_keys(initial_config);
  apply_config(initial_config);
  update_key_ring(key_store_->list_keys());
  // One task polls everything, so that a hung store delays shutdown only once.
  poll_task_.emplace("read the keys", store_poll_interval, [this] {
    const std::scoped_lock lock{state_mutex_};
    update_key_ring(key_store_->list_keys());
    refresh_overrides();
    refresh_cluster_config();
  });
}

void config_controller::complete_startup() {
  const std::scoped_lock lock{state_mutex_};
  if (!can_share_config(file_config_)) return publish_status({.source = file_config_.source}, {});
  const stored_config latest = shared_config_->offer_startup_config(file_config_.source);
  if (latest.source.digest != file_config_.source.digest && !file_config_.source.is_example)
    spdlog::warn(
        "this node's config file is stale, so the cluster keeps revision {}; to apply the file, "
        "reload this node",
        latest.revision);
  apply_revision(latest);
  update_key_ring(key_store_->list_keys());
}

std::expected<void, reload_error> config_controller::reload_config(const config& new_config) {
  const auto revision = store_and_apply_config(new_config);
  if (!revision) return std::unexpected{revision.error()};
  if (*revision == 0) return {};
  const std::vector<std::string> outdated_nodes = shared_config_->wait_until_applied(*revision);
  if (outdated_nodes.empty()) return {};
  return std::unexpected{reload_error{reload_failure::partially_applied,
                                      fmt::format("the config is stored as revision {}, but {}",
                                                  *revision, fmt::join(outdated_nodes, "; "))}};
}

std::expected<void, reload_error> config_controller::reload_config() {
  const std::scoped_lock lock{reload_mutex_};
  auto result = read_config_file().and_then(
      [this](const config& new_config) { return reload_config(new_config); });
  if (result) {
    ++reload_count_;
    spdlog::info("reloaded the config");
  } else {
    ++failed_reload_count_;
    spdlog::error("{}: {}",
                  result.error().kind == reload_failure::rejected
                      ? "cannot reload, so the previous config remains active"
                      : "cannot complete the reload",
                  result.error().message);
  }
  return result;
}

std::expected<config, reload_error> config_controller::read_config_file() const try {
  if (!read_config_) return make_rejection("this backend was started without a config file");
  return read_config_();
} catch (const std::exception& error) {
  return make_rejection(error.what());
}

std::expected<std::int64_t, reload_error> config_controller::store_and_apply_config(
    const config& new_config) {
  const std::scoped_lock lock{state_mutex_};
  std::vector<key_record> stored_keys;
  try {
    issue_missing_keys(new_config);
    stored_keys = key_store_->list_keys();
  } catch (const std::exception& error) {
    return make_rejection(error.what());
  }
  stored_config latest{.source = new_config.source};
  try {
    if (can_share_config(new_config)) latest = shared_config_->store_config(new_config.source);
  } catch (const std::exception& error) {
    return std::unexpected{
        reload_error{reload_failure::store_unavailable,
                     std::format("the config may not have been stored: {}", error.what())}};
  }
  file_config_ = new_config;
  apply_revision(latest);
  update_key_ring(std::move(stored_keys));
  return latest.revision;
}

bool config_controller::can_share_config(const config& candidate) const {
  return shared_config_ != nullptr && !candidate.source.text.empty();
}

void config_controller::refresh_cluster_config() {
  if (known_revision_ == 0) return;  // The config is not shared, or not yet.
  if (const auto latest = shared_config_->fetch_changed_config(known_revision_)) {
    apply_revision(*latest);
    update_key_ring(key_store_->list_keys());
  }
}

/// Keeps the current config if this node cannot parse `latest`.
void config_controller::apply_revision(const stored_config& latest) {
  std::optional<std::string> parse_error;
  try {
    apply_config(parse_revision(latest));
    applied_revision_ = latest.revision;
    if (latest.revision != 0) spdlog::info("applied config revision {}", latest.revision);
  } catch (const config_error& error) {
    parse_error = error.what();
    spdlog::error("cannot apply the cluster's config: {}", error.what());
  }
  known_revision_ = latest.revision;
  publish_status(latest, parse_error);
}

config config_controller::parse_revision(const stored_config& latest) const {
  if (latest.source.digest == file_config_.source.digest) return file_config_;
  config parsed = parse_config(latest.source.text, std::format("revision {}", latest.revision));
  copy_matcher_factories(file_config_, parsed);
  parsed.environment_keys = parse_environment_keys(environment_, parsed.universes);
  parsed.environment_keys.append_range(file_config_.environment_keys);
  return parsed;
}

void config_controller::apply_config(config new_config) {
  config_ = std::move(new_config);
  apply_settings();
  on_config_loaded_(config_);
}

void config_controller::publish_status(const stored_config& latest,
                                       const std::optional<std::string>& error) {
  boost::json::object body{
      {"digest", latest.source.digest},
      {"file_digest", file_config_.source.digest},
      {"settings", boost::json::parse(convert_toml_to_json(latest.source.text))}};
  if (latest.revision != 0) body["revision"] = latest.revision;
  if (error) body["error"] = *error;
  config_json_.store(std::make_shared<const std::string>(boost::json::serialize(body)));
  if (shared_config_ != nullptr)
    shared_config_->set_config_status({.file_digest = file_config_.source.digest,
                                       .applied_revision = applied_revision_,
                                       .has_error = error.has_value()});
}

override_set config_controller::set_override(const universe_id& universe,
                                             const operator_override& requested_override,
                                             bool is_active) {
  const std::scoped_lock lock{state_mutex_};
  const stored_override entry{universe, wire::encode_override(requested_override)};
  is_active ? override_store_->add_override(entry) : override_store_->remove_override(entry);
  std::string log_message =
      is_active ? "an operator added an override" : "an operator removed an override";
  add_log_field(log_message, "universe", universe.text);
  add_log_field(log_message, "text", entry.json);
  spdlog::info("{}", log_message);
  refresh_overrides();
  return get_overrides(universe);
}

void config_controller::issue_missing_keys(const config& new_config) const {
  const auto has_environment_key = [&](const universe_id& universe) {
    return std::ranges::contains(new_config.environment_keys, universe, &key_record::universe);
  };
  auto key_owners = new_config.universes | std::views::transform(&universe_settings::id) |
                    std::ranges::to<std::vector>();
  key_owners.emplace_back();  // An empty universe id denotes the operator.
  std::erase_if(key_owners, has_environment_key);
  issue_initial_keys(*key_store_, data_directory_, key_owners);
}

/// Merges the environment's keys into the stored `keys`. The stored record takes precedence, so an
/// environment variable cannot restore a revoked key.
void config_controller::update_key_ring(std::vector<key_record> keys) {
  for (const key_record& environment_key : config_.environment_keys) {
    if (!std::ranges::contains(keys, environment_key.id, &key_record::id))
      keys.push_back(environment_key);
  }
  key_ring_.replace_keys(keys);
}

void config_controller::refresh_overrides() {
  std::vector<stored_override> stored_overrides = override_store_->list_overrides();
  if (stored_overrides == overrides_) return;
  overrides_ = std::move(stored_overrides);
  apply_settings();
}

void config_controller::apply_settings() {
  const auto updated_universes = std::make_shared<universe_list>(config_.universes);
  for (universe_settings& universe : *updated_universes) {
    universe.orders = get_overrides(universe.id);
    universe.telemetry_enabled = true;
  }
  node_.reconfigure_universes(*updated_universes);
  universes_.store(updated_universes);
}

override_set config_controller::get_overrides(const universe_id& universe) const {
  override_set overrides;
  for (const stored_override& entry : overrides_) {
    if (entry.universe != universe) continue;
    std::visit([&](auto decoded_override) { overrides.add_override(std::move(decoded_override)); },
               wire::decode_override(entry.json));
  }
  return overrides;
}

}  // namespace muster::api
