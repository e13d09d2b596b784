#include <muster/actors/testing/probe_fixture.hpp>

namespace muster::testing {

probe_fixture::probe_fixture(universe_settings settings, std::uint64_t seed) : sandbox(seed) {
  universe test_universe{.actor_runtime = time,
                         .settings = std::move(settings),
                         .store = store.handle(),
                         .servers = servers.make_registry<server_id>(),
                         .players = players.make_registry<user_id>(),
                         .claims = claims.make_registry<match_id>(),
                         .destinations = destinations.make_registry<reserved_id>()};
  test_universe.studio_players = test_universe.players;
  for (const queue_rules& rules : test_universe.settings.queues) {
    test_universe.queues[{rules.name, matchmaking_type::standard}] = queues.handle();
  }
  game = std::make_shared<const universe>(std::move(test_universe));
}

}  // namespace muster::testing
