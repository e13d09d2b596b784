#include <muster/actors/backend.hpp>

#include <algorithm>
#include <atomic>
#include <map>
#include <unordered_map>

#include <muster/actors/store/store.hpp>
#include <muster/actors/supervisor.hpp>
#include <muster/actors/telemetry/scatter_gather.hpp>
#include <muster/actors/telemetry/stats_query.hpp>

namespace muster {
namespace {

const server_id& get_request_server_id(const open_link& request) {
  return request.server.id;
}
const server_id& get_request_server_id(const auto& request) {
  return request.server;
}

}  // namespace

struct backend::impl {
  /// Lets threads outside the actor system look up a universe. Null while the universe loads.
  using universe_slot = std::atomic<universe_ptr>;
  using slot_map = std::unordered_map<universe_id, std::shared_ptr<universe_slot>>;

  struct tenant {
    std::shared_ptr<impl::universe_slot> slot;
    owned<supervisor_actor> supervisor;
  };

  [[nodiscard]] tenant start_tenant(const universe_settings& settings) const {
    const auto slot = std::make_shared<universe_slot>();
    const auto publish = [slot](universe_ptr loaded_universe) {
      slot->store(std::move(loaded_universe));
    };
    return {slot, owned{spawn_supervisor(actor_runtime, settings, *store, publish)}};
  }

  runtime& actor_runtime;
  owned<store_actor> store;
  std::map<universe_id, tenant> tenants;
  std::atomic<std::shared_ptr<const slot_map>> published_slots;
};

backend::backend(runtime& actor_runtime, std::shared_ptr<storage> database,
                 const std::vector<universe_settings>& universes)
    : impl_(new impl{actor_runtime, owned{spawn_store(actor_runtime, std::move(database))}}) {
  reconfigure(universes);
}

backend::~backend() = default;

void backend::reconfigure(const std::vector<universe_settings>& universes) {
  const auto slots = std::make_shared<impl::slot_map>();
  for (const universe_settings& settings : universes) {
    impl::tenant& tenant_entry = impl_->tenants[settings.id];
    if (tenant_entry.slot) {
      tell(*tenant_entry.supervisor, change_universe{settings});
    } else {
      tenant_entry = impl_->start_tenant(settings);
    }
    slots->emplace(settings.id, tenant_entry.slot);
  }
  impl_->published_slots.store(slots);
  std::erase_if(impl_->tenants, [&](const auto& entry) { return !slots->contains(entry.first); });
}

bool backend::ready() const {
  const auto slots = impl_->published_slots.load();
  return std::ranges::all_of(*slots,
                             [](const auto& entry) { return entry.second->load() != nullptr; });
}

universe_ptr backend::game(const universe_id& id) const {
  const auto slots = impl_->published_slots.load();
  const auto it = slots->find(id);
  return it == slots->end() ? nullptr : it->second->load();
}

void backend::get_stats(const universe_id& id,
                        std::function<void(std::optional<universe_stats>)> callback) const {
  auto result = make_result_slot(std::move(callback));
  if (const universe_ptr running_universe = game(id))
    muster::query_stats(*running_universe, std::move(result));
}

void backend::get_timeline(const universe_id& id, const timeline_subject& subject,
                           std::function<void(std::optional<timeline>)> callback) const {
  auto result = make_result_slot(std::move(callback));
  if (const universe_ptr running_universe = game(id))
    muster::query_timeline(*running_universe, subject, std::move(result));
}

void backend::get_store_stats(std::function<void(std::optional<store_stats>)> callback) const {
  tell(*impl_->store, muster::get_store_stats{make_result_slot(std::move(callback))});
}

void backend::submit(const universe_id& id, link_request request,
                     std::function<void(link_reply)> callback) const {
  const universe_ptr running_universe = game(id);
  if (!running_universe) return callback(link_error::unavailable);
  const server_id server = std::visit(
      [](const auto& alternative) { return get_request_server_id(alternative); }, request);
  running_universe->servers.tell(server,
                                 link_call{std::move(request), responder{std::move(callback)}});
}

}  // namespace muster
