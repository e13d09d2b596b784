#include <muster/app/cluster/owned_universes.hpp>

#include <ranges>

#include <spdlog/spdlog.h>

namespace muster::cluster {
namespace {

constexpr std::string_view lease_expired_reason = "the lease was not renewed in time";

bool has_passed(lease_clock::time_point deadline) {
  return lease_clock::now() >= deadline;
}

}  // namespace

owned_universes::universe_instance::universe_instance(runtime& actor_runtime,
                                                      std::shared_ptr<storage> match_storage,
                                                      const universe_settings& settings,
                                                      universe_ownership initial_ownership,
                                                      lease_clock::time_point initial_deadline)
    : ownership{std::move(initial_ownership)},
      lease_deadline{std::make_shared<atomic_deadline>(initial_deadline)},
      universe_backend{actor_runtime, std::move(match_storage), {settings}} {}

owned_universes::owned_universes(runtime& actor_runtime,
                                 const std::vector<universe_settings>& universes,
                                 storage_factory open_storage)
    : runtime_{actor_runtime}, open_storage_{std::move(open_storage)} {
  update_settings(universes);
}

void owned_universes::update_settings(const std::vector<universe_settings>& universes) {
  const std::scoped_lock lock{update_mutex_};
  settings_.clear();
  for (const universe_settings& settings : universes) settings_.emplace(settings.id, settings);
  const auto instances = instances_.load();
  for (const auto& [universe, instance] : *instances) {
    if (settings_.contains(universe))
      instance->universe_backend.reconfigure({settings_.at(universe)});
    else
      stop_universe_locked(universe, "it was removed from the config");
  }
}

std::set<universe_id> owned_universes::get_configured_universes() const {
  const std::scoped_lock lock{update_mutex_};
  return settings_ | std::views::keys | std::ranges::to<std::set>();
}

void owned_universes::start_universe(const universe_id& universe,
                                     const universe_ownership& ownership,
                                     lease_clock::time_point lease_deadline) {
  const std::scoped_lock lock{update_mutex_};
  if (!settings_.contains(universe)) return;
  stop_universe_locked(universe, lease_expired_reason);
  spdlog::info("acquired universe {} with fence {}", universe.text, ownership.fence);
  update_instances([&](instance_map& updated_instances) {
    updated_instances[universe] =
        std::make_shared<universe_instance>(runtime_, open_storage_({{universe, ownership}}),
                                            settings_.at(universe), ownership, lease_deadline);
  });
}

void owned_universes::stop_universe(const universe_id& universe, std::string_view reason) {
  const std::scoped_lock lock{update_mutex_};
  stop_universe_locked(universe, reason);
}

void owned_universes::stop_all_universes(std::string_view reason) {
  const auto instances = instances_.load();
  for (const auto& [universe, instance] : *instances) stop_universe(universe, reason);
}

void owned_universes::extend_leases(const ownership_map& owners,
                                    lease_clock::time_point lease_deadline) {
  const std::scoped_lock lock{update_mutex_};
  const auto instances = instances_.load();
  for (const auto& [universe, instance] : *instances) {
    const auto owner_it = owners.find(universe);
    if (has_passed(*instance->lease_deadline))
      stop_universe_locked(universe, lease_expired_reason);
    else if (owner_it == owners.end() || owner_it->second != instance->ownership)
      stop_universe_locked(universe, "the database no longer lists this node as its owner");
    else
      *instance->lease_deadline = lease_deadline;
  }
}

void owned_universes::stop_expired_universes() {
  const std::scoped_lock lock{update_mutex_};
  const auto instances = instances_.load();
  for (const auto& [universe, instance] : *instances)
    if (has_passed(*instance->lease_deadline)) stop_universe_locked(universe, lease_expired_reason);
}

std::shared_ptr<const backend> owned_universes::find_backend(const universe_id& universe) const {
  const auto instance = find_active_instance(universe);
  if (!instance) return nullptr;
  return {instance, &instance->universe_backend};
}

bool owned_universes::is_serving(const universe_id& universe) const {
  return find_active_instance(universe) != nullptr;
}

void owned_universes::submit_request(const universe_id& universe, link_request request,
                                     std::function<void(link_reply)> on_reply) const {
  const auto instance = find_active_instance(universe);
  if (!instance) return on_reply(link_error::unavailable);
  instance->universe_backend.submit(universe, std::move(request),
                                    [lease_deadline = instance->lease_deadline,
                                     on_reply = std::move(on_reply)](link_reply reply) {
                                      if (has_passed(*lease_deadline))
                                        return on_reply(link_error::unavailable);
                                      on_reply(std::move(reply));
                                    });
}

std::shared_ptr<const owned_universes::universe_instance> owned_universes::find_active_instance(
    const universe_id& universe) const {
  const auto instances = instances_.load();
  const auto it = instances->find(universe);
  return it != instances->end() && !has_passed(*it->second->lease_deadline) ? it->second : nullptr;
}

void owned_universes::stop_universe_locked(const universe_id& universe, std::string_view reason) {
  const auto instances = instances_.load();
  const auto it = instances->find(universe);
  if (it == instances->end()) return;
  *it->second->lease_deadline = lease_clock::time_point::min();
  update_instances([&](instance_map& updated_instances) { updated_instances.erase(universe); });
  spdlog::info("stopped serving universe {}: {}", universe.text, reason);
}

void owned_universes::update_instances(const std::function<void(instance_map&)>& mutate) {
  const auto updated_instances = std::make_shared<instance_map>(*instances_.load());
  mutate(*updated_instances);
  instances_.store(updated_instances);
}

}  // namespace muster::cluster
