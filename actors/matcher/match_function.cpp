#include <muster/actors/matcher/match_function.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <spdlog/spdlog.h>

namespace muster {
namespace {

class function_matcher final : public matcher {
 public:
  function_matcher(queue_rules rules, match_function select_matches)
      : rules_(std::move(rules)), select_matches_(std::move(select_matches)) {}

  void add(const candidate& ticket) override { waiting_tickets_.emplace(ticket.key, ticket); }
  void remove(ticket_key key) override { waiting_tickets_.erase(key); }
  void offer(const backfill_request& /*request*/) override {}
  void withdraw(const match_id& /*match*/) override {}

  pass_result pass(time_point now, std::size_t /*work_limit*/) override {
    auto tickets_by_age = waiting_tickets_ | std::views::values | std::ranges::to<std::vector>();
    std::ranges::stable_sort(tickets_by_age, {}, &candidate::since);
    pass_result result;
    for (match_proposal& proposal : select_matches_(tickets_by_age, now)) {
      if (try_accept_proposal(proposal)) {
        result.matches.push_back(std::move(proposal));
      } else {
        spdlog::error("the match function of queue {} returned an invalid match proposal",
                      rules_.name);
      }
    }
    if (!waiting_tickets_.empty()) result.next_change = now + 1s;
    return result;
  }

  wait_reason explain(ticket_key /*key*/, time_point /*now*/) override {
    return {wait_reason_kind::players, "the game's match function has yet to pick it"};
  }

 private:
  /// Removes the tickets of `proposal` from the pool. Returns false, and changes nothing, if
  /// `proposal` is invalid.
  bool try_accept_proposal(const match_proposal& proposal) {
    if (proposal.teams.size() != rules_.teams.size() || !proposal.fills.empty()) return false;
    std::set<ticket_key> keys;
    for (std::size_t team = 0; team < proposal.teams.size(); ++team) {
      int player_count = 0;
      for (const ticket_key key : proposal.teams[team]) {
        if (!waiting_tickets_.contains(key) || !keys.insert(key).second) return false;
        player_count += waiting_tickets_.at(key).size;
      }
      if (player_count == 0 || player_count > rules_.teams[team].max) return false;
    }
    for (const ticket_key key : keys) waiting_tickets_.erase(key);
    return true;
  }

  queue_rules rules_;
  match_function select_matches_;
  std::map<ticket_key, candidate> waiting_tickets_;
};

}  // namespace

matcher_factory make_matcher_factory(match_function select_matches) {
  return [select_matches =
              std::move(select_matches)](const queue_rules& rules) -> std::unique_ptr<matcher> {
    return std::make_unique<function_matcher>(rules, select_matches);
  };
}

}  // namespace muster
