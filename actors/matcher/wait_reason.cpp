#include <muster/actors/matcher/wait_reason.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include <muster/actors/matcher/ticket_validation.hpp>

namespace muster {
namespace {

constexpr std::size_t base_diagnosis_work = 1'000;
constexpr std::size_t diagnosis_work_per_seat = 4;

std::string format_missing_players(std::size_t count) {
  return std::format("{} more player{} needed", count, count == 1 ? "" : "s");
}

std::string format_delay(duration delay) {
  return std::format("in {} s", std::chrono::ceil<std::chrono::seconds>(delay).count());
}

/// The first check that a ticket fails. `check_kind` lists the checks in the order in which they
/// run.
struct failed_check {
  enum class check_kind { players, attribute, skill, party_sizes, role, avoid, none };

  check_kind kind = check_kind::attribute;
  int player_count = 0;  ///< The number of compatible players found before the check failed.
  std::optional<role_shortage> shortage;
  /// The check reached its work limit, so it may be a later check that fails, or none.
  bool is_inconclusive = false;
  bool is_last_check = false;  ///< No later check applies to the partition.

  bool is_earlier_than(const failed_check& other) const {
    return std::tie(kind, player_count) < std::tie(other.kind, other.player_count);
  }
};

/// The state that the diagnoses of all stages share.
struct diagnosis_context {
  ticket_pool& pool;
  match_finder& finder;
  std::size_t max_work = 0;
  std::size_t work_limit = 0;  ///< The work count after which no further partition is checked.
  /// The stage at which a search among all tickets is known to fail, if any.
  std::optional<std::size_t> failed_stage;

  bool is_exhausted() const { return finder.get_work_count() > work_limit; }
};

/// Determines a ticket's wait reason under the rules of one relaxation stage, counting all other
/// tickets regardless of their wait times.
class stage_diagnosis {
 public:
  stage_diagnosis(const waiting_ticket& ticket, std::size_t stage_index,
                  const compiled_rules& rules)
      : ticket_(ticket),
        rules_(rules),
        stage_index_(stage_index),
        stage_rules_(rules.stages[stage_index]) {}

  failed_check find_latest_failure(const diagnosis_context& context) const {
    const int min_players = stage_rules_.format.min_players;
    if (const auto player_count = context.pool.get_player_count();
        std::cmp_less(player_count, min_players))
      return {failed_check::check_kind::players, static_cast<int>(player_count)};
    failed_check latest_failure;
    for (attribute_partition* partition :
         select_partitions(ticket_.get_partitions(), stage_rules_.rule_mask)) {
      failed_check failure{failed_check::check_kind::attribute,
                           static_cast<int>(partition->player_count)};
      if (failure.player_count >= min_players) {
        if (latest_failure.kind > failed_check::check_kind::attribute && context.is_exhausted())
          break;
        context.pool.search_partition(*partition,
                                      [&] { failure = check_partition(*partition, context); });
      }
      if (latest_failure.is_earlier_than(failure)) latest_failure = failure;
    }
    return latest_failure;
  }

  wait_reason make_wait_reason(const failed_check& failure) const {
    if (failure.is_inconclusive && !failure.is_last_check)
      return failure.kind == failed_check::check_kind::role
                 ? wait_reason{wait_reason_kind::role,
                               "no teams found that satisfy both the roles and the avoid lists"}
                 : wait_reason{wait_reason_kind::party_sizes,
                               "no teams found that satisfy the party sizes and the other rules"};
    const bool is_alone = failure.player_count <= ticket_.entry.party_size;
    const auto missing_text =
        format_missing_players(stage_rules_.format.min_players - failure.player_count);
    switch (failure.kind) {
      case failed_check::check_kind::players:
        return {wait_reason_kind::players, missing_text};
      case failed_check::check_kind::attribute:
        return {wait_reason_kind::attribute,
                std::format("{} with {}", is_alone ? "nobody else" : missing_text,
                            format_attribute_rules())};
      case failed_check::check_kind::skill:
        // `std::format` would print a spread of 100000 as 1e+05.
        return {wait_reason_kind::skill,
                fmt::format("{} within {} skill", is_alone ? "nobody" : missing_text,
                            stage_rules_.format.max_spread)};
      case failed_check::check_kind::party_sizes:
        return {wait_reason_kind::party_sizes,
                failure.is_inconclusive ? "no teams found that satisfy the party sizes"
                                        : "the waiting parties' sizes do not add up to teams"};
      case failed_check::check_kind::role:
        if (!failure.shortage)
          return {wait_reason_kind::role, "no teams found that satisfy the roles"};
        return {wait_reason_kind::role,
                std::format("{} as {}", format_missing_players(failure.shortage->missing_players),
                            rules_.role_names[failure.shortage->role])};
      default:
        return {wait_reason_kind::avoid, "some of the players who would fit avoid each other"};
    }
  }

  /// Returns a suffix such as "; widens in 8 s" if a later stage relaxes the failed rule, and
  /// otherwise an empty string.
  std::string format_next_relaxation(failed_check::check_kind kind, duration wait_time) const {
    for (const relaxation_stage& later_stage : std::span{rules_.stages}.subspan(stage_index_ + 1))
      if (const char* change_text = describe_relaxation(later_stage, kind))
        return std::format("; {} {}", change_text,
                           format_delay(later_stage.start_after - wait_time));
    return {};
  }

 private:
  failed_check check_partition(attribute_partition& partition,
                               const diagnosis_context& context) const {
    match_search& search = context.finder.get_search();
    const match_format& format = stage_rules_.format;
    const bool has_roles = !format.roles.empty();
    const bool has_avoid_lists = partition.table->avoid_list_count > 0;
    const search_anchor anchor = make_anchor(ticket_);
    search_params params{&partition, &format, 0, false, false, context.max_work};
    bool is_size_check_inconclusive = false;
    if (!search.has_match(anchor, params)) {
      is_size_check_inconclusive = search.was_cut_off();
      if (!is_size_check_inconclusive) return classify_size_failure(search.get_scan());
    }
    params.checks_roles = true;
    if (const auto shortage = search.get_scan().find_role_shortage(anchor, params))
      return {.kind = failed_check::check_kind::role, .shortage = shortage};
    if (is_size_check_inconclusive)
      return {.kind = failed_check::check_kind::party_sizes,
              .is_inconclusive = true,
              .is_last_check = !has_roles && !has_avoid_lists};

    const auto run_check = [&](failed_check::check_kind kind, bool is_last_check) -> failed_check {
      // The last check is the ticket's own search, whose result may be known.
      if (is_last_check && context.failed_stage == stage_index_) return {kind};
      if (search.has_match(anchor, params)) return {failed_check::check_kind::none};
      return {
          .kind = kind, .is_inconclusive = search.was_cut_off(), .is_last_check = is_last_check};
    };
    failed_check failure{failed_check::check_kind::none};
    if (has_roles) failure = run_check(failed_check::check_kind::role, !has_avoid_lists);
    params.checks_avoid_lists = true;
    if (failure.kind == failed_check::check_kind::none && has_avoid_lists)
      failure = run_check(failed_check::check_kind::avoid, true);
    return failure;
  }

  failed_check classify_size_failure(nearest_ticket_scan& scan) const {
    const int player_count = get_max_players_within_spread(scan);
    const bool has_too_few_players =
        player_count < stage_rules_.format.min_players && !scan.was_truncated();
    return {has_too_few_players ? failed_check::check_kind::skill
                                : failed_check::check_kind::party_sizes,
            player_count};
  }

  static int get_max_players_within_spread(nearest_ticket_scan& scan) {
    int max_players = 0;
    for (std::size_t count = 0; scan.try_scan_to(count); ++count)
      max_players = std::max(max_players, scan.count_players(scan.get_window_ending_at(count)));
    return max_players;
  }

  std::string format_attribute_rules() const {
    std::vector<std::string> phrases;
    for (std::size_t rule_index = 0; rule_index < rules_.attribute_rules.size(); ++rule_index) {
      if (!contains_rule(stage_rules_.rule_mask, rule_index)) continue;
      const attribute_rule& rule = rules_.attribute_rules[rule_index];
      phrases.push_back(rule.kind == attribute_rule::test::equal ? "the same " + rule.name
                                                                 : rule.name + " in common");
    }
    return phrases | std::views::join_with(std::string_view{" and "}) |
           std::ranges::to<std::string>();
  }

  const char* describe_relaxation(const relaxation_stage& later_stage,
                                  failed_check::check_kind kind) const {
    if (kind == failed_check::check_kind::avoid) return nullptr;
    if (kind == failed_check::check_kind::skill &&
        later_stage.format.max_spread > stage_rules_.format.max_spread)
      return "widens";
    if (kind == failed_check::check_kind::attribute &&
        later_stage.rule_mask != stage_rules_.rule_mask)
      return "a rule is dropped";
    if (kind == failed_check::check_kind::role && later_stage.changes_roles)
      return "the roles loosen";
    return later_stage.format.min_players < stage_rules_.format.min_players ? "the minimum drops"
                                                                            : nullptr;
  }

  const waiting_ticket& ticket_;
  const compiled_rules& rules_;
  std::size_t stage_index_;
  const relaxation_stage& stage_rules_;
};

}  // namespace

wait_reason make_search_pending_reason() {
  return {wait_reason_kind::nothing, "the search for a match is in progress"};
}

std::size_t get_max_diagnosis_work(const compiled_rules& rules) {
  return base_diagnosis_work + diagnosis_work_per_seat * rules.stages.back().format.max_players;
}

wait_reason get_wait_reason(const waiting_ticket& ticket, time_point now, bool is_pool_searched,
                            const compiled_rules& rules, ticket_pool& pool, match_finder& finder) {
  if (auto rejection =
          validate_candidate(rules, {.size = ticket.entry.party_size, .details = ticket.details}))
    return std::move(*rejection);
  const duration wait_time = now - ticket.entry.wait_start;
  const std::size_t ticket_stage = rules.get_stage_index(wait_time);
  const bool is_inactive = ticket.state == ticket_state::inactive;
  const std::size_t max_work = get_max_diagnosis_work(rules);
  diagnosis_context context{pool, finder, max_work, finder.get_work_count() + max_work};
  if (is_inactive && is_pool_searched)
    context.failed_stage = rules.relax_by_every_ticket ? 0 : ticket.bucket_id.stage_index;
  const auto has_match = [&] {
    search_cursor cursor;
    cursor.start_slice(finder.get_work_count() + max_work);
    return !context.failed_stage && finder.find_match(ticket, cursor, max_work);
  };

  // If the ticket's own stage allows a match that it does not get, the stricter stage of a younger
  // ticket prevents it.
  bool is_inconclusive = false;
  for (auto stage_index = ticket_stage + 1; stage_index-- > 0;) {
    const stage_diagnosis diagnosis{ticket, stage_index, rules};
    const failed_check failure = diagnosis.find_latest_failure(context);
    // An inconclusive check is reported only if the ticket's full search has failed too.
    is_inconclusive = failure.is_inconclusive && !is_inactive;
    if (is_inconclusive) break;
    if (failure.kind != failed_check::check_kind::none) {
      wait_reason reason = diagnosis.make_wait_reason(failure);
      reason.text += stage_index == ticket_stage
                         ? diagnosis.format_next_relaxation(failure.kind, wait_time)
                         : "; the others' bounds relax as they wait";
      return reason;
    }
    if (!rules.relax_by_every_ticket || (stage_index == ticket_stage && has_match())) break;
    // Beyond the work limit, skip to the strictest stage.
    if (context.is_exhausted()) stage_index = std::min<std::size_t>(stage_index, 1);
  }
  if (rules.min_wait == 0s || wait_time >= rules.min_wait)
    return is_inconclusive ? make_search_pending_reason()
                           : wait_reason{wait_reason_kind::nothing, "a match is on its way"};
  return {wait_reason_kind::gathering,
          "gathering tickets for a closer match; ends " + format_delay(rules.min_wait - wait_time)};
}

}  // namespace muster
