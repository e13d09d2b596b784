#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>

#include <muster/messages/trace_buffer.hpp>

namespace muster {

/// The last reported state of each server, with its match and its stuck players.
class server_table {
 public:
  void apply_report(const server_report& report);

  /// Fills the counts and rows of `stats` for servers, drains, matches and stuck players.
  void fill_stats(const override_set& overrides, universe_stats& stats) const;

 private:
  struct server_entry {
    std::shared_ptr<const server_summary> summary;
    std::size_t player_count = 0;
  };

  void fill_server_stats(const override_set& overrides, universe_stats& stats) const;
  static void fill_group_stats(universe_stats& stats);
  void fill_drain_stats(const override_set& overrides, universe_stats& stats) const;
  void fill_match_stats(universe_stats& stats) const;
  void fill_stuck_player_stats(universe_stats& stats) const;

  std::unordered_map<std::uint64_t, server_entry> servers_;
};

}  // namespace muster
