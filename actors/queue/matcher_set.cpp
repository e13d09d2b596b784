#include <muster/actors/queue/matcher_set.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include <muster/actors/matcher/attribute_combinations.hpp>
#include <muster/actors/matcher/oldest_first_matcher.hpp>
#include <muster/actors/matcher/ticket_validation.hpp>
#include <muster/actors/matcher/wait_reason.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster {
namespace {

// Tickets that arrive within this interval are matched in one pass, which finds closer matches.
constexpr duration pass_interval = 20ms;
// About 1 to 2 ms of work, so that a large pool cannot delay a cancel.
constexpr std::size_t max_work_per_pass = 20'000;
// The queue copies each matched player to a seat, in the same turn as the pass.
constexpr pass_limits per_pass_limits{.max_indexing_work = 10'000, .max_matched_players = 500};
constexpr duration min_pass_gap = 1ms;
// A matcher keeps the tables of its largest pool, so only a small one is reused once it is empty.
constexpr std::size_t max_reused_entry_count = 16;

constexpr std::size_t work_per_player = 32;
constexpr std::size_t work_per_combination = 8;
constexpr std::size_t searches_per_wait_reason = 4;
constexpr std::size_t max_wait_reason_work_per_turn = 72'000;

}  // namespace

void matcher_set::add(const std::string& version, const candidate& ticket) {
  acquire_matcher(version).add(ticket);
}

void matcher_set::add_backfill(const std::string& version, const backfill_request& request) {
  acquire_matcher(version).offer(request);
}

void matcher_set::remove_entry(const std::string& version,
                               std::optional<rules_generation> generation,
                               const auto& remove_from_matcher) {
  const bool is_retired = generation.value_or(generation_) != generation_;
  matcher_map& matchers = is_retired ? retired_matchers_.at(generation.value()) : matchers_;
  const auto it = find_existing(matchers, version);
  remove_from_matcher(*it->second.matcher);
  --it->second.entry_count;
  if (!is_retired) return release_if_empty(it);
  if (it->second.entry_count == 0) matchers.erase(it);
  if (matchers.empty()) retired_matchers_.erase(generation.value());
}

void matcher_set::remove(const std::string& version, ticket_key key,
                         std::optional<rules_generation> generation) {
  remove_entry(version, generation, [&](matcher& pool) { pool.remove(key); });
}

void matcher_set::remove_backfill(const std::string& version, const match_id& match,
                                  std::optional<rules_generation> generation) {
  remove_entry(version, generation, [&](matcher& pool) { pool.withdraw(match); });
}

wait_reason matcher_set::get_wait_reason(const std::string& version, ticket_key key,
                                         time_point now) {
  if (is_paused_) return {wait_reason_kind::paused, "an operator has paused the queue"};
  // Until every entry has moved to the new rules, no matcher has the whole pool.
  if (!retired_matchers_.empty()) return make_search_pending_reason();
  return matchers_.at(version).matcher->explain(key, now);
}

std::size_t matcher_set::get_max_wait_reasons_per_turn() {
  if (rules_.make_matcher) return std::numeric_limits<std::size_t>::max();
  const compiled_rules& rules = *get_compiled_rules();
  const bool has_common_rule = std::ranges::contains(
      rules.attribute_rules, attribute_rule::test::common, &attribute_rule::kind);
  // A call may first index one ticket with the maximum number of combinations.
  const std::size_t max_indexing_work =
      has_common_rule
          ? work_per_combination * limits::max_attribute_combinations * rules.rule_masks.size()
          : 0;
  const std::size_t max_work =
      searches_per_wait_reason * get_max_diagnosis_work(rules) + max_indexing_work;
  return std::max<std::size_t>(max_wait_reason_work_per_turn / max_work, 1);
}

std::optional<std::string> matcher_set::get_unmatchable_reason(const candidate& ticket) {
  if (rules_.make_matcher) return muster::get_unmatchable_reason(rules_, ticket);
  return validate_candidate(*get_compiled_rules(), ticket).transform([](wait_reason rejection) {
    return std::move(rejection.text);
  });
}

std::size_t matcher_set::estimate_work(const candidate& ticket) {
  const attributes& ticket_attributes = get_attributes(ticket.details.get());
  std::size_t work = work_per_player * ticket.size;
  for (const auto& [name, values] : ticket_attributes) work += 2 * values.size();
  if (rules_.make_matcher) return work;
  return work + work_per_combination *
                    count_value_combinations(*get_compiled_rules(), ticket_attributes).value_or(0);
}

std::size_t matcher_set::estimate_work(const backfill_request& request) const {
  const std::size_t max_stage_count = 1 + rules_.relaxations.size() + rules_.attribute_rules.size();
  return work_per_player * (1 + request.open.size()) * max_stage_count +
         work_per_combination * request.seated_players.size();
}

void matcher_set::start_generation() {
  std::erase_if(matchers_, [](const auto& entry) { return entry.second.entry_count == 0; });
  if (!matchers_.empty()) retired_matchers_[generation_] = std::exchange(matchers_, {});
  generation_ = rules_generation{std::to_underlying(generation_) + 1};
  pass_schedule_.clear();
  compiled_rules_.reset();
}

void matcher_set::clear() {
  matchers_.clear();
  retired_matchers_.clear();
  pass_schedule_.clear();
}

const std::shared_ptr<const compiled_rules>& matcher_set::get_compiled_rules() {
  if (!compiled_rules_) compiled_rules_ = std::make_shared<const compiled_rules>(rules_);
  return compiled_rules_;
}

std::vector<matcher_set::versioned_proposal> matcher_set::run_pass(time_point now) {
  if (now < get_next_pass_time()) return {};
  const auto it = find_existing(matchers_, pass_schedule_.begin()->second);
  pass_result result = it->second.matcher->pass(now, max_work_per_pass);
  earliest_pass_at_ = now + min_pass_gap;
  it->second.next_pass_at = now + (result.unfinished ? min_pass_gap : pass_interval);
  schedule_pass(it, result.unfinished ? now : result.next_change);

  std::vector<versioned_proposal> proposals;
  std::size_t matched_count = 0;
  for (match_proposal& proposal : result.matches) {
    matched_count += proposal.fills.empty() ? 0 : 1;
    for (const auto& team : proposal.teams) matched_count += team.size();
    proposals.push_back({it->first, std::move(proposal)});
  }
  it->second.entry_count -= matched_count;
  // An unfinished pass may have left the matched tickets' memory for the next one to free.
  if (!result.unfinished) release_if_empty(it);
  return proposals;
}

time_point matcher_set::get_next_pass_time() const {
  return is_paused_ || pass_schedule_.empty()
             ? never
             : std::max(earliest_pass_at_, pass_schedule_.begin()->first);
}

matcher& matcher_set::acquire_matcher(const std::string& version) {
  // An empty matcher is kept only while it is the only one; otherwise an old version's matcher
  // would never be freed.
  if (matchers_.size() == 1 && matchers_.begin()->second.entry_count == 0 &&
      matchers_.begin()->second.scheduled_at == never && !matchers_.contains(version))
    matchers_.clear();
  const auto it = matchers_.try_emplace(version).first;
  matcher_state& state = it->second;
  if (!state.matcher)
    state.matcher = rules_.make_matcher
                        ? rules_.make_matcher(rules_)
                        : make_oldest_first_matcher(get_compiled_rules(), per_pass_limits);
  state.peak_entry_count = std::max(state.peak_entry_count, ++state.entry_count);
  schedule_pass(it, time_point{});
  return *state.matcher;
}

void matcher_set::release_if_empty(matcher_map::iterator it) {
  if (it->second.entry_count > 0) return;
  schedule_pass(it, never);
  // Keep the last matcher, or a queue that is often empty would construct a matcher for every
  // ticket.
  if (matchers_.size() > 1) {
    matchers_.erase(it);
  } else if (it->second.peak_entry_count > max_reused_entry_count) {
    it->second.matcher.reset();
    it->second.peak_entry_count = 0;
  }
}

void matcher_set::schedule_pass(matcher_map::iterator it, time_point pass_time) {
  matcher_state& state = it->second;
  pass_time = std::max(pass_time, state.next_pass_at);
  if (pass_time == state.scheduled_at) return;
  pass_schedule_.erase({std::exchange(state.scheduled_at, pass_time), it->first});
  if (pass_time != never) pass_schedule_.emplace(pass_time, it->first);
}

}  // namespace muster
