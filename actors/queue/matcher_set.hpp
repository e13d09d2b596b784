#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <muster/actors/matcher/compiled_rules.hpp>
#include <muster/actors/matcher/matcher.hpp>

namespace muster {

/// Counts a queue's rule changes.
enum class rules_generation : std::uint64_t {};

/// A queue's matchers, one for each place version that has waiting tickets or backfill requests,
/// and the schedule of their passes.
class matcher_set {
 public:
  struct versioned_proposal {
    std::string version;
    muster::match_proposal proposal;
  };

  explicit matcher_set(const queue_rules& rules) : rules_(rules) {}

  /// These four functions use the matchers of the current generation, unless `generation` is set.
  void add(const std::string& version, const candidate& ticket);
  void remove(const std::string& version, ticket_key key,
              std::optional<rules_generation> generation = {});
  void add_backfill(const std::string& version, const backfill_request& request);
  void remove_backfill(const std::string& version, const match_id& match,
                       std::optional<rules_generation> generation = {});
  wait_reason get_wait_reason(const std::string& version, ticket_key key, time_point now);
  /// Returns how many calls of `get_wait_reason` fit in one turn; at least 1.
  std::size_t get_max_wait_reasons_per_turn();
  /// Like `muster::get_unmatchable_reason`, but does not compile the rules again.
  std::optional<std::string> get_unmatchable_reason(const candidate& ticket);

  /// Return the approximate work of adding or removing an entry, in the units of a pass.
  std::size_t estimate_work(const candidate& ticket);
  [[nodiscard]] std::size_t estimate_work(const backfill_request& request) const;

  /// Runs one matcher's pass if one is due at `now`. The matched tickets and backfill requests are
  /// removed from that matcher.
  std::vector<versioned_proposal> run_pass(time_point now);
  [[nodiscard]] time_point get_next_pass_time() const;
  void pause_until(time_point resume_time) { earliest_pass_at_ = resume_time; }
  void set_paused(bool paused) { is_paused_ = paused; }
  [[nodiscard]] bool is_paused() const { return is_paused_; }

  /// Call after the rules have changed. The existing matchers run no more passes, and each is freed
  /// when its last entry is removed.
  void start_generation();
  [[nodiscard]] rules_generation get_generation() const { return generation_; }
  void clear();

 private:
  struct matcher_state {
    std::unique_ptr<muster::matcher> matcher;
    std::size_t entry_count = 0;
    std::size_t peak_entry_count = 0;
    time_point scheduled_at = never;
    time_point next_pass_at;  ///< The earliest time at which this matcher's next pass may run.
  };
  using matcher_map = std::map<std::string, matcher_state>;

  matcher& acquire_matcher(const std::string& version);
  const std::shared_ptr<const compiled_rules>& get_compiled_rules();
  void remove_entry(const std::string& version, std::optional<rules_generation> generation,
                    const auto& remove_from_matcher);
  void release_if_empty(matcher_map::iterator it);
  void schedule_pass(matcher_map::iterator it, time_point pass_time);

  const queue_rules& rules_;
  /// Shared by the built-in matchers of the current generation. Null until it is first needed.
  std::shared_ptr<const compiled_rules> compiled_rules_;
  rules_generation generation_{};
  matcher_map matchers_;
  std::map<rules_generation, matcher_map> retired_matchers_;
  std::set<std::pair<time_point, std::string>> pass_schedule_;
  time_point earliest_pass_at_;
  bool is_paused_ = false;
};

}  // namespace muster
