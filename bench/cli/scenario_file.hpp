#pragma once

#include <filesystem>
#include <string_view>

#include <muster/bench/simulation/scenario.hpp>

namespace muster::cli {

inline constexpr std::size_t max_lobbies = 100'000;
inline constexpr std::size_t max_players = 5'000'000;

/// The command line's run options. An option that was given explicitly overrides the scenario file.
struct command_line_settings {
  bench::run_options options;
  bool is_lobby_count_explicit = false;
  bool is_player_count_explicit = false;
};

/// Returns the default real-time scenario with the overrides in the TOML `file` applied. Throws
/// `config_error` if the file is unreadable or invalid.
[[nodiscard]] bench::scenario load_scenario(const std::filesystem::path& file,
                                            const command_line_settings& command_line);

/// Like `load_scenario`, for TOML in `text`. Error messages use `source_name` as the file name.
[[nodiscard]] bench::scenario parse_scenario(std::string_view text, std::string_view source_name,
                                             const command_line_settings& command_line);

}  // namespace muster::cli
