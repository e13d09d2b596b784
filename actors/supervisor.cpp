#include <muster/actors/supervisor.hpp>

#include <algorithm>
#include <optional>

#include <spdlog/spdlog.h>

#include <muster/actors/match/destination.hpp>
#include <muster/actors/match/match_claim.hpp>
#include <muster/actors/player/player.hpp>
#include <muster/actors/queue/queue.hpp>
#include <muster/actors/session/game_server.hpp>
#include <muster/actors/store/clock_regression.hpp>
#include <muster/actors/telemetry/telemetry_shard.hpp>

namespace muster {
namespace {

constexpr std::size_t shards_per_registry = 8;
constexpr std::size_t telemetry_shard_count = 4;
constexpr duration universe_restart_delay = 1s;
constexpr std::size_t max_restored_seats_per_turn = 4'096;

/// Returns true if the settings differ in anything other than queues and operator overrides.
bool requires_universe_restart(universe_settings old_settings,
                               const universe_settings& new_settings) {
  old_settings.queues = {};
  old_settings.orders = new_settings.orders;
  universe_settings new_without_queues = new_settings;
  new_without_queues.queues = {};
  return old_settings != new_without_queues;
}

class supervisor {
 public:
  using interface = supervisor_actor;

  supervisor(actor_context& context, universe_settings settings, store_actor store,
             std::function<void(universe_ptr)> publish)
      : context_(context),
        settings_(std::move(settings)),
        store_(std::move(store)),
        publish_(std::move(publish)) {
    request_load();
  }
  supervisor(const supervisor&) = delete;
  supervisor& operator=(const supervisor&) = delete;
  ~supervisor() { publish_(nullptr); }

  void on(universe_loaded loaded) {
    restore_ = {.universe = build_universe(loaded.load_generation),
                .matches = std::move(loaded.matches)};
    restore_next_matches();
  }

  void on(change_universe change) {
    if (restore_) {
      deferred_change_ = std::move(change);
      return;
    }
    const universe_settings old_settings = std::exchange(settings_, std::move(change.settings));
    if (!universe_ || old_settings == settings_) return;
    if (requires_universe_restart(old_settings, settings_)) {
      spdlog::info("universe {} restarts from its store to apply new settings", settings_.id.text);
      stop_universe();
      return request_load();
    }
    const auto new_version = std::make_shared<universe>(*universe_);
    new_version->settings = settings_;
    new_version->queues.clear();
    sync_queues(new_version);
    for (const auto& [name, queue] : universe_->queues) {
      if (!new_version->queues.contains(name)) tell(queue, change_queue{});
    }
    publish_universe(new_version);
  }

  /// Restarts the universe. As after a process crash, the terminated actor's state is recovered
  /// from the store and from the connectors' snapshots.
  void on_down(const caf::actor_addr& actor) {
    if (std::ranges::none_of(children_, [&](const auto& child) { return *child == actor; })) return;
    spdlog::error("universe {} had an actor failure and restarts from its store",
                  settings_.id.text);
    stop_universe();
    end_restore();
    context_.set_timer(context_.now() + universe_restart_delay);
  }

  void on_time() {
    if (restore_) return restore_next_matches();
    request_load();
  }

 private:
  /// A universe whose stored matches are being sent to their actors, a slice per turn.
  struct pending_restore {
    universe_ptr universe;
    std::vector<match_record> matches;
    std::size_t next_index = 0;
    duration max_clock_regression{};
  };

  void restore_next_matches() {
    auto& [new_universe, matches, next_index, max_clock_regression] = restore_.value();
    for (std::size_t seat_count = 0; next_index < matches.size(); ++next_index) {
      if (seat_count >= max_restored_seats_per_turn) return context_.set_timer(context_.now());
      match_record& record = matches[next_index];
      seat_count += 1 + record.seats.size();
      max_clock_regression =
          std::max(max_clock_regression, correct_clock_regression(record, context_.now()));
      const match_stored match{std::make_shared<const match_record>(std::move(record)), true};
      new_universe->claims.tell(match.record->id, match);
      publish_match(*new_universe, match);
    }
    if (max_clock_regression > 1s) {
      spdlog::warn(
          "the clock was set back by at least {} s: universe {} shifts its stored deadlines",
          max_clock_regression / 1s, settings_.id.text);
    }
    // Publish last, so that each player actor receives its stored seat before any new search.
    publish_universe(new_universe);
    end_restore();
  }

  void end_restore() {
    restore_.reset();
    if (auto change = std::exchange(deferred_change_, std::nullopt)) on(std::move(*change));
  }

  void request_load() const {
    tell(store_, load_universe{context_.handle<supervisor_actor>(), settings_.id});
  }

  void publish_universe(universe_ptr new_universe) {
    new_universe->latest_version->store(new_universe);
    universe_ = std::move(new_universe);
    publish_(universe_);
  }

  void stop_universe() {
    publish_(nullptr);
    universe_ = nullptr;
    queues_.clear();
    children_.clear();
  }

  universe_ptr build_universe(load_generation generation) {
    const auto new_universe =
        std::make_shared<universe>(universe{context_.host(), settings_, store_, generation});
    new_universe->loaded_at = context_.now();
    new_universe->latest_version =
        std::make_shared<decltype(new_universe->latest_version)::element_type>();
    spawn_shards(new_universe->servers, member_failure_policy::respawn,
                 [new_universe](registry_entry entry) {
                   return spawn_game_server(new_universe, std::move(entry));
                 });
    for (const bool is_studio : {false, true}) {
      spawn_shards(is_studio ? new_universe->studio_players : new_universe->players,
                   member_failure_policy::fail, [new_universe, is_studio](registry_entry entry) {
                     const user_id user{std::stoll(entry.key)};
                     return spawn_player(new_universe, user, std::move(entry), is_studio);
                   });
    }
    spawn_shards(new_universe->claims, member_failure_policy::fail,
                 [new_universe](registry_entry entry) {
                   return spawn_match_claim(new_universe, std::move(entry));
                 });
    spawn_shards(new_universe->destinations, member_failure_policy::fail,
                 [new_universe](registry_entry entry) {
                   return spawn_destination(get_latest_version(new_universe), std::move(entry));
                 });
    sync_queues(new_universe);
    const auto timeline_bytes = static_cast<std::size_t>(settings_.limits.timeline_mb) << 20U;
    while (settings_.telemetry_enabled &&
           new_universe->telemetry_shards.size() < telemetry_shard_count) {
      new_universe->telemetry_shards.push_back(supervise_child(spawn_telemetry_shard(
          context_.host(), settings_.id, timeline_bytes / telemetry_shard_count)));
    }
    return new_universe;
  }

  /// Spawns the configured queues that do not exist yet, and sends the others their new rules.
  void sync_queues(const std::shared_ptr<universe>& target_universe) {
    for (const queue_rules& rules : settings_.queues) {
      for (const auto type : {matchmaking_type::standard, matchmaking_type::xbox_only,
                              matchmaking_type::playstation_only}) {
        queue_actor& queue = queues_[{rules.name, type}];
        if (queue) {
          tell(queue, change_queue{rules, settings_.orders.is_paused(rules.name)});
        } else {
          queue = supervise_child(spawn_queue(target_universe, rules, type));
        }
        target_universe->queues[{rules.name, type}] = queue;
      }
    }
  }

  template <class Key, class Handle, class SpawnFunction>
  void spawn_shards(sharded_registry<Key, Handle>& registry, member_failure_policy policy,
                    const SpawnFunction& spawn_member) {
    const member_spawner spawner = [spawn_member](registry_entry entry) {
      return caf::actor_cast<caf::strong_actor_ptr>(spawn_member(std::move(entry)));
    };
    while (registry.shards.size() < shards_per_registry) {
      registry.shards.push_back(
          supervise_child(spawn_registry_shard(context_.host(), spawner, policy)));
    }
  }

  template <class Handle>
  Handle supervise_child(Handle child) {
    context_.watch(child);
    children_.emplace_back(caf::actor_cast<caf::actor>(child));
    return child;
  }

  actor_context& context_;
  universe_settings settings_;
  store_actor store_;
  std::function<void(universe_ptr)> publish_;
  universe_ptr universe_;  ///< The latest version. Null while loading.
  std::optional<pending_restore> restore_;
  std::optional<change_universe> deferred_change_;  ///< Received during `restore_`.
  /// Includes queues removed from the settings, which must still answer tickets in flight.
  decltype(universe::queues) queues_;
  std::vector<owned<caf::actor>> children_;
};

}  // namespace

supervisor_actor spawn_supervisor(runtime& actor_runtime, universe_settings settings,
                                  store_actor store, std::function<void(universe_ptr)> publish) {
  return spawn<supervisor>(actor_runtime, {}, std::move(settings), std::move(store),
                           std::move(publish));
}

}  // namespace muster
