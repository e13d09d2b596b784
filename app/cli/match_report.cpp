#include <muster/app/cli/match_report.hpp>

#include <algorithm>
#include <format>
#include <limits>
#include <span>

#include <muster/actors/matcher/compiled_rules.hpp>
#include <muster/messages/wire/ticket_file.hpp>

namespace muster {
namespace {

// Work budget of one matcher pass. Matches are written after each pass, so they are never all in
// memory.
constexpr std::size_t work_per_pass = 100'000;

/// With `require_details`, every ticket gets a member list. Avoid lists and role assignment need
/// the user ids of all players, including those with no preferences.
void add_tickets(const ticket_file& file, bool require_details, matcher& queue_matcher) {
  std::span remaining_players{file.players};
  for (candidate ticket : file.tickets) {
    if (require_details && !ticket.details) {
      party_details party;
      for (const user_id user : remaining_players.first(ticket.size))
        party.members.push_back({user});
      ticket.details = std::make_shared<party_details>(std::move(party));
    }
    remaining_players = remaining_players.subspan(ticket.size);
    queue_matcher.add(ticket);
  }
}

wire::match_line make_match_line(match_proposal match, const ticket_file& file) {
  wire::match_line line{.picks = std::move(match.picks)};
  for (const auto& team : match.teams) {
    auto& ids = line.teams.emplace_back();
    ids.reserve(team.size());
    for (const ticket_key key : team)
      ids.emplace_back(file.ticket_ids[static_cast<std::size_t>(key)]);
  }
  for (auto& [user, role] : match.roles)
    line.roles.emplace(file.player_ids[static_cast<std::size_t>(user)], std::move(role));
  return line;
}

class match_statistics {
 public:
  explicit match_statistics(const ticket_file& file)
      : file_(file), is_matched_(file.tickets.size()) {}

  void record_match(const match_proposal& match) {
    double min_skill = std::numeric_limits<double>::infinity();
    double max_skill = -min_skill;
    for (const auto& team : match.teams) {
      for (const ticket_key key : team) {
        const candidate& ticket = file_.tickets[static_cast<std::size_t>(key)];
        is_matched_[static_cast<std::size_t>(key)] = true;
        matched_player_count_ += ticket.size;
        min_skill = std::min(min_skill, ticket.skill);
        max_skill = std::max(max_skill, ticket.skill);
      }
    }
    ++match_count_;
    skill_spread_sum_ += max_skill - min_skill;
  }

  bool is_matched(std::size_t ticket_index) const { return is_matched_[ticket_index]; }

  std::string format_summary() const {
    double total_player_count = 0;
    for (const candidate& ticket : file_.tickets) total_player_count += ticket.size;
    auto summary = std::format("tickets: {}, matches: {}, tickets left: {}", is_matched_.size(),
                               match_count_, std::ranges::count(is_matched_, false));
    if (match_count_ == 0) return summary;
    return std::format("{}, players matched: {:.1f}%, mean skill spread: {:.1f}", summary,
                       100 * matched_player_count_ / total_player_count,
                       skill_spread_sum_ / match_count_);
  }

 private:
  const ticket_file& file_;
  std::vector<bool> is_matched_;
  int match_count_ = 0;
  double matched_player_count_ = 0;
  double skill_spread_sum_ = 0;
};

}  // namespace

std::string write_matches(const queue_rules& rules, const ticket_file& file, bool explain,
                          std::ostream& output) {
  const auto queue_matcher = make_matcher(rules);
  add_tickets(file, file.has_avoid_lists || !get_role_names(rules).empty(), *queue_matcher);

  match_statistics statistics{file};
  for (pass_result result{.unfinished = true}; result.unfinished;) {
    result = queue_matcher->pass(ticket_file_now, work_per_pass);
    // Separate short loops let the CPU overlap the cache misses of random reads from `file`.
    for (const match_proposal& match : result.matches) statistics.record_match(match);
    std::vector<wire::match_line> lines;
    lines.reserve(result.matches.size());
    for (match_proposal& match : result.matches)
      lines.push_back(make_match_line(std::move(match), file));
    for (const auto& line : lines) output << wire::encode_line(line) << '\n';
  }
  for (std::size_t ticket_index = 0; explain && ticket_index < file.tickets.size();
       ++ticket_index) {
    if (statistics.is_matched(ticket_index)) continue;
    const wire::unmatched_line unmatched_line{
        std::string{file.ticket_ids[ticket_index]},
        queue_matcher->explain(ticket_key{ticket_index}, ticket_file_now)};
    output << wire::encode_line(unmatched_line) << '\n';
  }
  return statistics.format_summary();
}

}  // namespace muster
