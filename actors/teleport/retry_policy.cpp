#include <muster/actors/teleport/retry_policy.hpp>

#include <algorithm>
#include <optional>

#include <boost/algorithm/string/predicate.hpp>

namespace muster {
namespace {

// A call that the connector rejected does not count toward `max_calls`, so only this delay prevents
// a busy loop.
constexpr duration rejected_call_retry_delay = 1s;

bool is_specific_server(const teleport_target& target) {
  return target.kind != server_kind::any && target.kind != server_kind::new_reserved &&
         target.kind != server_kind::force_public;
}

std::optional<failure_reason> get_terminal_reason(const retry_policy& policy,
                                                  const call_failure& failure) {
  if (!failure.result) return std::nullopt;
  const bool can_use_another_server = policy.retry_unpinned && !is_specific_server(failure.server);
  switch (*failure.result) {
    case teleport_result::game_not_found:
      return failure_reason::game_not_found;
    case teleport_result::unauthorized:
      return failure_reason::unauthorized;
    case teleport_result::game_full:
      return can_use_another_server ? std::nullopt : std::optional{failure_reason::game_full};
    case teleport_result::game_ended:
      return can_use_another_server ? std::nullopt : std::optional{failure_reason::game_ended};
    default:
      return std::nullopt;
  }
}

const std::vector<duration>& get_retry_delays(const retry_policy& policy,
                                              const call_failure& failure) {
  if (failure.kind == failure_kind::thrown) {
    const bool is_throttled = boost::icontains(failure.message, "throttled") ||
                              boost::icontains(failure.message, "already in progress");
    return is_throttled ? policy.waits_after_flood : policy.waits_after_throw;
  }
  return failure.result == teleport_result::flooded ? policy.waits_after_flood
                                                    : policy.waits_after_failure;
}

}  // namespace

std::expected<duration, failure_reason> decide_retry(const retry_policy& policy, int call_count,
                                                     const call_failure& failure) {
  if (failure.kind == failure_kind::refused) return rejected_call_retry_delay;
  if (failure.kind == failure_kind::held_back) return std::unexpected{failure_reason::held_back};
  if (const auto reason = get_terminal_reason(policy, failure)) return std::unexpected{*reason};
  if (call_count >= policy.max_calls) return std::unexpected{failure_reason::teleport_failed};
  const auto& delays = get_retry_delays(policy, failure);
  return delays.at(std::clamp(static_cast<std::size_t>(call_count), std::size_t{1}, delays.size()) -
                   1);
}

const retry_policy& get_retry_policy(policy_name name, const teleport_settings& settings) {
  static const retry_policy single_call_policy{.max_calls = 1};
  if (name == policy_name::once) return single_call_policy;
  return name == policy_name::guide ? settings.guide : settings.standard;
}

}  // namespace muster
