#include <muster/actors/runtime/sharded_registry.hpp>

#include <stdexcept>

#include <caf/event_based_actor.hpp>

#include <muster/actors/testing/probe.hpp>
#include <muster/actors/testing/sandbox.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

using presence_counter_actor = actor_of<player_joined, player_left>;

/// Counts the players present, and forwards each `player_joined` to `listener`. Idle while the
/// count is zero.
class presence_counter {
 public:
  using interface = presence_counter_actor;

  presence_counter(actor_context&, presence_counter_actor listener)
      : listener_(std::move(listener)) {}

  void on(const player_joined& event) {
    ++player_count_;
    tell(listener_, event);
  }

  void on(const player_left&) {
    if (player_count_-- == 0)
      throw std::logic_error{"player_left received while player_count_ is 0"};
  }

  [[nodiscard]] bool idle() const { return player_count_ == 0; }

 private:
  presence_counter_actor listener_;
  int player_count_ = 0;
};

struct registry_fixture : sandbox {
  registry_fixture() : sandbox(generate_seed()) {}

  sharded_registry<server_id, presence_counter_actor> make_registry(member_failure_policy policy) {
    const auto spawn_member = [&actor_runtime = time,
                               listener_handle = listener.handle()](registry_entry entry) {
      return caf::actor_cast<caf::strong_actor_ptr>(
          spawn<presence_counter>(actor_runtime, std::move(entry), listener_handle));
    };
    return {{keep(spawn_registry_shard(time, spawn_member, policy))}};
  }

  probe<presence_counter_actor> listener{time};
};

TEST_CASE_METHOD(registry_fixture,
                 "a member stops when it is idle, but not while a message to it is in flight") {
  const auto registry = make_registry(member_failure_policy::fail);
  for (int i = 0; i < 20; ++i) {
    registry.tell({"east"}, player_joined{ann});
    registry.tell({"east"}, player_left{ann});
  }
  registry.tell({"east"}, player_joined{ann});
  CHECK(listener.take_all<player_joined>().size() == 21);
  CHECK(running<presence_counter_actor>().size() == 1);

  registry.tell({"east"}, player_left{ann});
  CHECK(running<presence_counter_actor>().empty());
  CHECK(running<registry_shard>().size() == 1);
}

TEST_CASE_METHOD(registry_fixture,
                 "an actor answers CAF requests, and rejects them once it has terminated") {
  const presence_counter_actor counter = spawn<presence_counter>(time, {}, listener.handle());
  std::vector<bool> results;
  const auto send_join_request = [&] {
    const auto run_requester = [&](caf::event_based_actor* requester,
                                   const presence_counter_actor& receiver) {
      requester->request(receiver, caf::infinite, player_joined{ann})
          .then([&] { results.push_back(true); }, [&](caf::error&) { results.push_back(false); });
    };
    time.system().spawn(run_requester, counter);
    time.run_until_idle();
  };
  send_join_request();
  CHECK(listener.expect<player_joined>().player == ann);
  caf::anon_send_exit(counter, caf::exit_reason::user_shutdown);
  send_join_request();
  CHECK(results == std::vector{true, false});
}

TEST_CASE_METHOD(registry_fixture,
                 "with the respawn policy, a member that throws is respawned by the next message") {
  const auto registry = make_registry(member_failure_policy::respawn);
  registry.tell({"east"}, player_left{ann});
  time.run_until_idle();
  registry.tell({"east"}, player_joined{bob});
  CHECK(listener.expect<player_joined>().player == bob);
}

TEST_CASE_METHOD(
    registry_fixture,
    "with the fail policy, a member that throws terminates its shard and the other members") {
  const auto registry = make_registry(member_failure_policy::fail);
  registry.tell({"west"}, player_joined{bob});
  registry.tell({"east"}, player_left{ann});
  time.run_until_idle();
  CHECK(time.get_actor_count() == 0);
}

}  // namespace
}  // namespace muster::testing
