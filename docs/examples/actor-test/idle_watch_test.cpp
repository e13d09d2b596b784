#include "idle_watch.hpp"

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <muster/actors/testing/probe.hpp>
#include <muster/actors/testing/sandbox.hpp>

namespace game {
namespace {

using namespace muster;

constexpr player_ref ada{user_id{1}};
constexpr player_ref ben{user_id{2}};

/// Runs the real actor on a virtual clock, with a probe as the engine.
struct idle_watch_fixture : testing::sandbox {
  testing::probe<engine_actor> engine{time};
  idle_watch::interface watcher = keep(spawn<idle_watch>(time, {}, engine.handle(), 5min));
};

TEST_CASE_METHOD(idle_watch_fixture,
                 "a player is kicked exactly once, five minutes after their last action") {
  const time_point start_time = time.now();
  tell(watcher, player_acted{ada});
  tell(watcher, player_acted{ben});
  time.advance(4min);
  tell(watcher, player_acted{ada});

  CHECK(engine.wait_for<kick_player>().player == ben);
  CHECK(time.now() == start_time + 5min);
  CHECK(engine.wait_for<kick_player>().player == ada);
  CHECK(time.now() == start_time + 9min);

  time.advance(24h);
  engine.expect_nothing();
}

TEST_CASE_METHOD(idle_watch_fixture, "a player who has left is not kicked") {
  tell(watcher, player_acted{ada});
  tell(watcher, player_left{ada});
  time.advance(24h);
  engine.expect_nothing();
}

}  // namespace
}  // namespace game
