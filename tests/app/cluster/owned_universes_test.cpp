#include <muster/app/cluster/owned_universes.hpp>

#include <optional>

#include <muster/actors/testing/memory_storage.hpp>
#include <muster/actors/testing/simulated_runtime.hpp>

#include "tests/catch.hpp"

namespace muster::cluster {
namespace {

/// A node that serves one universe and has a pending long poll.
struct pending_poll_fixture {
  pending_poll_fixture() {
    owned.start_universe(universe, initial_ownership, lease_deadline);
    simulated_time.run_until_idle();
    submit_request(open_link{.link = {"link"}, .server = {.id = {"lobby"}, .place = place_id{1}}});
    submit_request(poll_commands{
        .server = {"lobby"}, .session = std::get<link_opened>(reply.value()).session, .wait = 5s});
    REQUIRE_FALSE(reply);
  }

  void submit_request(link_request request) {
    reply.reset();
    owned.submit_request(universe, std::move(request),
                         [this](link_reply received_reply) { reply = std::move(received_reply); });
    simulated_time.run_until_idle();
  }

  [[nodiscard]] bool was_unavailable() const {
    const auto* error = std::get_if<link_error>(&reply.value());
    return error != nullptr && *error == link_error::unavailable;
  }

  const universe_id universe{"arena"};
  const universe_ownership initial_ownership{{"self"}, 1};
  const lease_clock::time_point lease_deadline = lease_clock::now() + 1h;
  std::optional<link_reply> reply;
  testing::simulated_runtime simulated_time;
  const std::size_t baseline_actor_count = simulated_time.get_actor_count();
  owned_universes owned{simulated_time, {{.id = universe}}, [](const ownership_map&) {
                          return std::make_shared<testing::memory_storage>();
                        }};
};

TEST_CASE_METHOD(pending_poll_fixture, "a renewed lease keeps a universe and its links") {
  owned.extend_leases({{universe, initial_ownership}}, lease_deadline + 1h);
  owned.stop_expired_universes();
  simulated_time.advance(5s);
  CHECK(std::holds_alternative<command_batch>(reply.value()));
}

TEST_CASE_METHOD(pending_poll_fixture, "every reply is unavailable after the lease deadline") {
  owned.extend_leases({{universe, initial_ownership}}, lease_clock::now());
  simulated_time.advance(5s);
  CHECK(was_unavailable());
  submit_request(open_link{.link = {"another"}, .server = {.id = {"lobby"}}});
  CHECK(was_unavailable());
}

TEST_CASE_METHOD(pending_poll_fixture,
                 "losing ownership of a universe fails its pending poll and stops its actors") {
  SECTION("the lease expires") {
    owned.extend_leases({{universe, initial_ownership}}, lease_clock::now());
    owned.stop_expired_universes();
  }
  SECTION("the lease is renewed too late") {
    owned.extend_leases({{universe, initial_ownership}}, lease_clock::now());
    owned.extend_leases({{universe, initial_ownership}}, lease_deadline);
  }
  SECTION("the node was evicted") {
    owned.extend_leases({}, lease_deadline);
  }
  SECTION("the fencing token has increased") {
    owned.extend_leases({{universe, {initial_ownership.node, 2}}}, lease_deadline);
  }
  simulated_time.run_until_idle();
  CHECK(was_unavailable());
  CHECK_FALSE(owned.is_serving(universe));
  CHECK(simulated_time.get_actor_count() == baseline_actor_count);
}

}  // namespace
}  // namespace muster::cluster
