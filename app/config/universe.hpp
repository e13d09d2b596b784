#pragma once

#include <muster/app/config/toml_reader.hpp>
#include <muster/messages/settings.hpp>

namespace muster {

/// Reads `lobby_place_id`, `queues`, `teleports`, `handoff`, `link` and `limits` from `table`.
/// Settings omitted from the last four come from `inherited`. `table` may contain other keys that
/// the caller reads.
universe_settings read_universe(config_table& table, universe_id id,
                                const universe_settings& inherited = {});

}  // namespace muster
