#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <muster/actors/runtime/runtime.hpp>
#include <muster/actors/store/storage.hpp>
#include <muster/messages/link.hpp>
#include <muster/messages/settings.hpp>
#include <muster/messages/stats.hpp>

namespace muster {

struct universe;

/// The root of the production actors: one store, and a supervisor for each universe. The destructor
/// tells them all to stop. The runtime must outlive them.
class backend {
 public:
  backend(runtime& actor_runtime, std::shared_ptr<storage> database,
          const std::vector<universe_settings>& universes);
  ~backend();
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;

  /// Returns true once every universe has loaded its stored matches.
  [[nodiscard]] bool ready() const;

  /// Submits one link request of a game server. Thread-safe. `callback` is called exactly once,
  /// possibly synchronously or on another thread, and must not block.
  void submit(const universe_id& id, link_request request,
              std::function<void(link_reply)> callback) const;

  /// Returns the runtime context of universe `id`, or null if it is unknown or still loading. A
  /// custom engine needs it to spawn its own sessions.
  [[nodiscard]] std::shared_ptr<const universe> game(const universe_id& id) const;

  /// Replaces the set of running universes. A universe keeps its links if only its queues or
  /// operator overrides changed; any other change restarts it from the store. Calls must not
  /// overlap.
  void reconfigure(const std::vector<universe_settings>& universes);

  // These queries call `callback` as `submit` does, with `std::nullopt` if the universe is not
  // running. Without `telemetry_enabled`, only queue statistics are available.
  void get_stats(const universe_id& id,
                 std::function<void(std::optional<universe_stats>)> callback) const;
  void get_timeline(const universe_id& id, const timeline_subject& subject,
                    std::function<void(std::optional<timeline>)> callback) const;
  void get_store_stats(std::function<void(std::optional<store_stats>)> callback) const;

 private:
  struct impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace muster
