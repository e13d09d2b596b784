#include <muster/actors/testing/integration_fixture.hpp>

#include <muster/actors/store/store.hpp>
#include <muster/actors/supervisor.hpp>
#include <muster/actors/testing/inbox.hpp>

namespace muster::testing {

integration_fixture::integration_fixture(universe_settings settings, std::uint64_t seed)
    : sandbox(seed), settings_(std::move(settings)) {
  start();
  time.run_until_idle();
}

const universe_ptr& integration_fixture::game() {
  const time_point deadline = time.now() + 1h;
  for (time.run_until_idle(); !universe_; time.run_until_idle()) {
    if (!time.fire_next_timer(deadline))
      throw expectation_error{"expected the universe to load within 1 h of virtual time"};
  }
  return universe_;
}

std::vector<match_record> integration_fixture::get_stored_matches() {
  time.run_until_idle();
  return database->get_records(settings_.id);
}

void integration_fixture::stop() {
  // Send every exit message before any actor runs, so that no actor can store its reaction to
  // another's termination.
  for (const session_actor& session : running<session_actor>()) {
    caf::anon_send_exit(session, caf::exit_reason::user_shutdown);
  }
  store_ = {};
  supervisor_ = {};
  time.run_until_idle();
}

void integration_fixture::start() {
  store_ = owned{spawn_store(time, database)};
  supervisor_ =
      owned{spawn_supervisor(time, settings_, *store_, [this](universe_ptr loaded_universe) {
        universe_ = std::move(loaded_universe);
      })};
}

}  // namespace muster::testing
