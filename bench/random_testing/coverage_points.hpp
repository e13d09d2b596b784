#pragma once

#include <array>
#include <cstddef>
#include <set>
#include <string_view>
#include <unordered_map>

#include <muster/bench/platform/observer.hpp>

namespace muster::bench {

/// Rare code paths that random testing must reach to be meaningful.
enum class coverage_point {
  teleport_stuck,
  stale_token,
  resync_during_call,
  fallback_call,
  transit,
  kick,
  held_back,
  claim_failed,
  requeue,
  too_many_requeues,
  superseded,
  search_status,
  declined,
  not_ready,
  ready_check_off,
  search_rejected_in_match,
  backfill_before_start,
  backfill_after_start,
  replaced,
  wrong_server,
  rejoin,
  play_again,
  rematch,
  aborted,
  interrupted,
  abandoned,
  takeover,
  resume_search,
  seat_revoked,
  local_admission,
  crash,
  crash_before_commit,
  crash_after_commit,
  actor_exception,
  actor_killed,
  commit_failed,
  commit_unconfirmed,
  read_failed,
};

/// The keys of `paths` in `--json` output, indexed by `coverage_point`.
inline constexpr auto coverage_point_names = std::to_array<std::string_view>({
    "unknown_attempt",
    "stale_token",
    "resync_in_mid_call",
    "unaided_call",
    "transit",
    "kick",
    "held_back",
    "lost_claim",
    "requeue",
    "too_many_requeues",
    "superseded",
    "status",
    "declined",
    "not_ready",
    "ready_check_off",
    "kept_to_match",
    "backfill_before_start",
    "backfill_after_start",
    "replaced",
    "wrong_server",
    "rejoin",
    "play_again",
    "rematch",
    "aborted",
    "interrupted",
    "abandoned",
    "takeover",
    "resume_search",
    "seat_revoked",
    "local_admission",
    "crash",
    "crash_before_commit",
    "crash_after_commit",
    "actor_upset",
    "actor_killed",
    "commit_failed",
    "commit_unconfirmed",
    "read_failed",
});
static_assert(coverage_point_names.size() ==
              static_cast<std::size_t>(coverage_point::read_failed) + 1);

/// Hit counts, indexed by `coverage_point`.
using coverage_counts = std::array<std::size_t, coverage_point_names.size()>;

/// Counts the coverage points that one run reaches, from their effects outside the actors.
class coverage_counter final : public observer {
 public:
  void on_server_started(event_context context, const server_info& info) override;
  void on_event(event_context context, const event& server_event) override;
  void on_command(event_context context, const command& server_command) override;
  void on_local_admission(event_context, player_ref) override {
    record_hit(coverage_point::local_admission);
  }
  void on_backend_fault(simulation_time now, backend_fault fault) override;

  [[nodiscard]] const coverage_counts& get_counts() const { return counts_; }

 private:
  struct server_state {
    bool hosts_matches = false;
    bool has_roster = false;
    bool has_started = false;
    std::set<user_id> ever_on_roster;
    std::set<user_id> ever_admitted;
  };

  void record_hit(coverage_point point, bool is_reached = true);
  void count_message(server_state& server, const teleport_init_failed& failed);
  void count_message(server_state& server, const handoff_request& handoff);
  void count_message(server_state& server, const teleport_call& call);
  void count_message(server_state& server, const teleport_failed& failed);
  void count_message(server_state& server, const search_ended& ended);
  void count_message(server_state& server, const handoff_failed& failed);
  void count_message(server_state& server, const match_hosted& hosted);
  void count_message(server_state& server, const player_admitted& admitted);
  void count_message(server_state& server, const match_started& started);
  void count_message(server_state& server, const match_ended& ended);
  void count_message(server_state&, const teleport_stuck&) {
    record_hit(coverage_point::teleport_stuck);
  }
  void count_message(server_state&, const kick_player&) { record_hit(coverage_point::kick); }
  void count_message(server_state&, const search_again&) { record_hit(coverage_point::requeue); }
  void count_message(server_state&, const search_status&) {
    record_hit(coverage_point::search_status);
  }
  void count_message(server_state&, const ready_check_off&) {
    record_hit(coverage_point::ready_check_off);
  }
  void count_message(server_state&, const resume_search&) {
    record_hit(coverage_point::resume_search);
  }
  void count_message(server_state&, const seat_revoked&) {
    record_hit(coverage_point::seat_revoked);
  }
  static void count_message(server_state&, const auto&) {}

  coverage_counts counts_{};
  std::unordered_map<server_index, server_state> servers_;
  std::unordered_map<user_id, token_id> last_tokens_;
  std::set<user_id> rejoining_users_;
  std::set<match_id> hosted_matches_;
};

}  // namespace muster::bench
