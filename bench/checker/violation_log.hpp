#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <muster/bench/platform/observer.hpp>

namespace muster::bench {

enum class invariant {
  single_unresolved_teleport,
  single_reserved_server,
  roster_only_admission,
  single_ticket_or_seat,
  bounded_calls,
  match_durability,
  liveness,
  // The seven above apply to every strategy; the following are additional checks.
  queue_rules_obeyed,
  consent_respected,
  no_unjustified_rejection,
  fair_return,
  no_actor_failure,
};

/// Number of invariants that apply to every strategy.
inline constexpr std::size_t common_invariant_count =
    static_cast<std::size_t>(invariant::liveness) + 1;

/// Returns a one-sentence description of `kind`.
[[nodiscard]] std::string_view describe_invariant(invariant kind);

struct violation {
  invariant kind = invariant::single_unresolved_teleport;
  simulation_time time;
  std::string subject;  ///< For example "player 1000000017" or "match 6F1C...".
  std::string detail;
};

/// Counts all invariant violations and stores the first 100.
class violation_log {
 public:
  void add_violation(invariant kind, simulation_time time, std::string subject, std::string detail);
  void add_violation(invariant kind, event_context context, user_id player,
                     std::string_view detail);
  void add_violation(invariant kind, simulation_time time, user_id player, std::string detail);
  void add_violation(invariant kind, event_context context, const match_id& match,
                     std::string_view detail);
  void add_violation(invariant kind, simulation_time time, const match_id& match,
                     std::string detail);

  [[nodiscard]] std::size_t get_count() const { return total_count_; }
  [[nodiscard]] std::size_t get_count(invariant kind) const {
    return counts_by_invariant_.at(static_cast<std::size_t>(kind));
  }
  [[nodiscard]] const std::vector<violation>& get_recorded() const { return recorded_; }
  /// Returns the stored violation with the earliest time, which may not be the first one added:
  /// some are detected only at the end of a run. Requires `get_count() > 0`.
  [[nodiscard]] const violation& get_earliest() const;

 private:
  std::size_t total_count_ = 0;
  std::array<std::size_t, static_cast<std::size_t>(invariant::no_actor_failure) + 1>
      counts_by_invariant_{};
  std::vector<violation> recorded_;
};

}  // namespace muster::bench
