#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <muster/actors/runtime/actor.hpp>
#include <muster/actors/testing/simulated_runtime.hpp>

namespace muster::testing {

/// The base test fixture: a simulated runtime and the actors of one test. Construct it before
/// anything that uses its runtime, or derive a fixture from it.
class sandbox {
 public:
  explicit sandbox(std::uint64_t seed = 1);
  ~sandbox();
  sandbox(const sandbox&) = delete;
  sandbox& operator=(const sandbox&) = delete;

  /// The simulated runtime, which holds the virtual clock.
  simulated_runtime time;

  /// Takes ownership of `actor`, and stops it when the test ends. Actors hold each other's handles,
  /// so they would otherwise leak.
  template <class Handle>
  Handle keep(Handle actor) {
    owned_actors_.emplace_back(caf::actor_cast<caf::actor>(actor));
    return actor;
  }

  /// Returns the live actors with the interface `Handle` that have handled a message, oldest first,
  /// including those that other actors spawned.
  template <class Handle>
  std::vector<Handle> running() {
    std::vector<Handle> actors;
    for (const caf::actor& actor : get_all_actors()) {
      if (dynamic_cast<Handle::base*>(caf::actor_cast<caf::abstract_actor*>(actor))) {
        actors.push_back(caf::actor_cast<Handle>(actor));
      }
    }
    return actors;
  }

  /// Makes `actor` fail as if a handler had thrown. It recovers if it defines `recover`.
  template <class Handle>
  void inject_exception(const Handle& actor) {
    caf::anon_send_exit(actor, caf::exit_reason::unknown);
    time.run_until_idle();
  }

  /// Kills `actor` without calling its `recover`.
  template <class Handle>
  void crash(const Handle& actor) {
    caf::anon_send_exit(actor, caf::exit_reason::kill);
    time.run_until_idle();
  }

 private:
  std::vector<caf::actor> get_all_actors();

  std::vector<owned<caf::actor>> owned_actors_;
  std::map<caf::actor_id, caf::actor_addr> known_actors_;
};

}  // namespace muster::testing
