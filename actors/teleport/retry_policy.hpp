#pragma once

#include <expected>

#include <muster/messages/settings.hpp>

namespace muster {

/// Returns the delay before the next engine call, or the reason to stop retrying. `call_count`
/// includes the call that failed.
[[nodiscard]] std::expected<duration, failure_reason> decide_retry(const retry_policy& policy,
                                                                   int call_count,
                                                                   const call_failure& failure);

const retry_policy& get_retry_policy(policy_name name, const teleport_settings& settings);

}  // namespace muster
