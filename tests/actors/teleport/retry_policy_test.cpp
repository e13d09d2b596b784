#include <muster/actors/teleport/retry_policy.hpp>

#include "tests/actors/test_data.hpp"

namespace muster::testing {
namespace {

using decision_list = std::vector<std::expected<duration, failure_reason>>;

call_failure make_failure_event(teleport_result result,
                                server_kind target_kind = server_kind::any) {
  return {.kind = failure_kind::event, .result = result, .server = {target_kind}};
}

call_failure make_thrown_failure(std::string message) {
  return {.kind = failure_kind::thrown, .message = std::move(message)};
}

/// Returns the retry decision after each call, assuming that every call ends in `failure`.
decision_list collect_decisions(const retry_policy& policy, const call_failure& failure) {
  decision_list decisions;
  do {
    decisions.push_back(decide_retry(policy, static_cast<int>(decisions.size()) + 1, failure));
  } while (decisions.back().has_value());
  return decisions;
}

decision_list collect_decisions(policy_name name, const call_failure& failure) {
  const teleport_settings default_settings;
  return collect_decisions(get_retry_policy(name, default_settings), failure);
}

constexpr std::unexpected retries_exhausted{failure_reason::teleport_failed};

TEST_CASE("the standard policy makes three calls that are 1 s and 2 s apart") {
  CHECK(collect_decisions(policy_name::standard, make_failure_event(teleport_result::failure)) ==
        decision_list{1s, 2s, retries_exhausted});
  CHECK(collect_decisions(policy_name::standard, make_thrown_failure("HTTP 500")) ==
        decision_list{1s, 2s, retries_exhausted});
}

TEST_CASE("a flood multiplies the standard retry delays by five") {
  const call_failure flood_failure = GENERATE(make_failure_event(teleport_result::flooded),
                                              make_thrown_failure("Request was Throttled"),
                                              make_thrown_failure("Teleport already in progress"));
  CHECK(collect_decisions(policy_name::standard, flood_failure) ==
        decision_list{5s, 10s, retries_exhausted});
}

TEST_CASE("a destination that cannot succeed is not retried") {
  const auto policy = GENERATE(policy_name::standard, policy_name::guide, policy_name::once);
  CHECK(collect_decisions(policy, make_failure_event(teleport_result::game_not_found)) ==
        decision_list{std::unexpected{failure_reason::game_not_found}});
  CHECK(collect_decisions(policy, make_failure_event(teleport_result::unauthorized)) ==
        decision_list{std::unexpected{failure_reason::unauthorized}});
}

TEST_CASE("a full or ended server ends the attempt if the destination is pinned") {
  const auto pinned_kind = GENERATE(server_kind::access_code, server_kind::reserved,
                                    server_kind::vip, server_kind::instance);
  CHECK(collect_decisions(policy_name::standard,
                          make_failure_event(teleport_result::game_full, pinned_kind)) ==
        decision_list{std::unexpected{failure_reason::game_full}});
  CHECK(collect_decisions(policy_name::standard,
                          make_failure_event(teleport_result::game_ended, pinned_kind)) ==
        decision_list{std::unexpected{failure_reason::game_ended}});
}

TEST_CASE("a full or ended server is retried if Roblox picks the server") {
  CHECK(collect_decisions(policy_name::standard, make_failure_event(teleport_result::game_full)) ==
        decision_list{1s, 2s, retries_exhausted});
  CHECK(collect_decisions(policy_name::standard, make_failure_event(teleport_result::game_ended)) ==
        decision_list{1s, 2s, retries_exhausted});
}

TEST_CASE("the guide policy makes four calls and retries only throws, floods and failures") {
  CHECK(collect_decisions(policy_name::guide, make_thrown_failure("HTTP 500")) ==
        decision_list{2s, 4s, 8s, retries_exhausted});
  CHECK(collect_decisions(policy_name::guide, make_failure_event(teleport_result::flooded)) ==
        decision_list{15s, 15s, 15s, retries_exhausted});
  CHECK(collect_decisions(policy_name::guide, make_failure_event(teleport_result::failure)) ==
        decision_list{1s, 1s, 1s, retries_exhausted});
  CHECK(collect_decisions(policy_name::guide, make_failure_event(teleport_result::game_full)) ==
        decision_list{std::unexpected{failure_reason::game_full}});
  CHECK(collect_decisions(policy_name::guide, make_failure_event(teleport_result::game_ended)) ==
        decision_list{std::unexpected{failure_reason::game_ended}});
}

TEST_CASE("the once policy never retries") {
  CHECK(collect_decisions(policy_name::once, make_failure_event(teleport_result::failure)) ==
        decision_list{retries_exhausted});
  CHECK(collect_decisions(policy_name::once, make_thrown_failure("HTTP 500")) ==
        decision_list{retries_exhausted});
}

TEST_CASE("a policy with more calls than delays repeats its last delay") {
  CHECK(collect_decisions(retry_policy{.max_calls = 5},
                          make_failure_event(teleport_result::failure)) ==
        decision_list{1s, 2s, 2s, 2s, retries_exhausted});
}

}  // namespace
}  // namespace muster::testing
