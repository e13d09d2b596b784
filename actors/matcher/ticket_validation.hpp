#pragma once

#include <optional>

#include <muster/actors/matcher/compiled_rules.hpp>

namespace muster {

/// Returns why `ticket` can never be matched under `rules`, whichever other tickets wait, or
/// `std::nullopt` if it can be matched.
std::optional<wait_reason> validate_candidate(const compiled_rules& rules, const candidate& ticket);

}  // namespace muster
