#pragma once

#include <string>

#include <muster/messages/settings.hpp>

namespace muster::bench {

/// Returns a TOML config for `muster serve` that defines one universe with `settings`.
[[nodiscard]] std::string format_backend_config(const universe_settings& settings);

}  // namespace muster::bench
