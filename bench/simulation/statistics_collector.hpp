#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <muster/bench/platform/observer.hpp>
#include <muster/bench/platform/return_data.hpp>
#include <muster/bench/simulation/exit_reason.hpp>
#include <muster/bench/simulation/scenario.hpp>

namespace muster::bench {

struct percentiles {
  duration p50{};
  duration p99{};
};

/// Sorts `samples` in place. Both percentiles are zero if `samples` is empty.
[[nodiscard]] percentiles compute_percentiles(std::vector<duration>& samples);

struct run_statistics {
  std::size_t admitted = 0;  ///< Players who were present when a match started.
  /// Players who were neither present at a start nor admitted to a running match.
  std::size_t never_played = 0;
  std::array<std::size_t, exit_reason_names.size()> never_played_by_reason{};
  std::size_t matches = 0;  ///< Matches announced to any game server.
  std::size_t matches_started = 0;
  std::size_t matches_started_full = 0;
  std::size_t servers_started = 0;
  std::size_t teleports = 0;        ///< Counts each player in each teleport call.
  std::size_t teleport_faults = 0;  ///< Exceptions, and failure events other than `IsTeleporting`.
  std::size_t retries = 0;
  std::size_t requeued_players = 0;  ///< Players requeued after a failed handoff.
  std::size_t rejected_players = 0;  ///< Players whom a match server sent back to a lobby.
  std::array<std::size_t, return_reason_names.size()> rejected_players_by_reason{};
  std::size_t reserve_calls = 0;
  std::size_t memory_store_calls = 0;
  std::size_t memory_store_over_quota = 0;
  percentiles match_to_teleport;
  std::vector<duration> match_to_teleport_samples;  ///< Sorted.
  std::size_t trace_hash = 0;  ///< Hash of the time, server and kind of every event and command.
};

/// Observer that collects the statistics of a run.
class statistics_collector final : public observer {
 public:
  explicit statistics_collector(const scenario& config);

  void on_server_started(event_context context, const server_info& info) override;
  void on_event(event_context context, const event& server_event) override;
  void on_command(event_context context, const command& server_command) override;

  /// Returns the current counters. The latency samples and percentiles are not filled in.
  [[nodiscard]] const run_statistics& get_counters() const { return statistics_; }
  [[nodiscard]] run_statistics compute_statistics() const;
  [[nodiscard]] bool has_played(std::size_t player_index) const {
    return has_played_.at(player_index);
  }

 private:
  struct match_status {
    bool has_started = false;
    bool has_started_full = false;
  };

  struct server_status {
    bool is_playing = false;
    /// For a send-back with no reason in its teleport data, as the baseline makes them.
    return_reason rejection_reason = return_reason::no_seat;
  };

  void count_message(event_context context, const handoff_request& handoff);
  void count_message(event_context context, const call_threw& threw);
  void count_message(event_context context, const teleport_init_failed& failed);
  void count_message(event_context context, const teleport_call& call);
  void count_message(event_context context, const reserve_call& call);
  void count_message(event_context context, const search_ended& ended);
  void count_message(event_context context, const search_again& requeue);
  void count_message(event_context context, const match_hosted& hosted);
  void count_message(event_context context, const match_started& started);
  void count_message(event_context context, const player_admitted& admitted);
  void count_message(event_context context, const match_ended& ended);
  static void count_message(event_context, const auto&) {}

  match_status& record_match(const match_id& match);
  void update_trace_hash(event_context context, std::size_t message_kind);

  std::size_t seats_per_match_;
  run_statistics statistics_;
  std::vector<bool> is_admitted_;
  std::vector<bool> has_played_;
  boost::unordered_flat_map<server_index, server_status> match_servers_;
  boost::unordered_flat_map<match_id, match_status> matches_;
  boost::unordered_flat_map<std::pair<server_index, small_string>, simulation_time>
      match_formed_at_;  ///< By server and ticket id; erased at the ticket's first teleport call.
  std::vector<duration> match_to_teleport_samples_;
};

}  // namespace muster::bench
