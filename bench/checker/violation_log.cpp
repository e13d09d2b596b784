#include <muster/bench/checker/violation_log.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <muster/messages/support/invariant.hpp>

namespace muster::bench {
namespace {

constexpr std::size_t max_recorded_violations = 100;

std::string append_server_index(std::string_view detail, event_context context) {
  return std::format("{} (server {})", detail, to_index(context.server));
}

}  // namespace

std::string_view describe_invariant(invariant kind) {
  switch (kind) {
    case invariant::single_unresolved_teleport:
      return "A player has at most one unresolved teleport";
    case invariant::single_reserved_server:
      return "A match has one reserved server, which serves no other";
    case invariant::roster_only_admission:
      return "Only the roster is admitted, and no team is overfull";
    case invariant::single_ticket_or_seat:
      return "A player holds one ticket or seat, and a ticket ends once";
    case invariant::bounded_calls:
      return "No call comes after its deadline, past its limit or for a player who left";
    case invariant::match_durability:
      return "A match that was announced is not lost";
    case invariant::queue_rules_obeyed:
      return "A match obeys its queue's rules, and its server receives the correct roster";
    case invariant::consent_respected:
      return "No seat or teleport overrides a decision of the game or the player";
    case invariant::no_unjustified_rejection:
      return "Nobody is turned away from a match without cause";
    case invariant::fair_return:
      return "A player who loses a match is told why, and is not penalized if not at fault";
    case invariant::no_actor_failure:
      return "No actor fails without an injected fault";
    case invariant::liveness:
      break;
  }
  return "Once faults stop, everything finishes";
}

const violation& violation_log::get_earliest() const {
  check_invariant(!recorded_.empty(), "the log holds a violation");
  return *std::ranges::min_element(recorded_, {}, &violation::time);
}

void violation_log::add_violation(invariant kind, simulation_time time, std::string subject,
                                  std::string detail) {
  ++counts_by_invariant_.at(static_cast<std::size_t>(kind));
  if (++total_count_ <= max_recorded_violations)
    recorded_.push_back({kind, time, std::move(subject), std::move(detail)});
}

void violation_log::add_violation(invariant kind, event_context context, user_id player,
                                  std::string_view detail) {
  add_violation(kind, context.time, player, append_server_index(detail, context));
}

void violation_log::add_violation(invariant kind, simulation_time time, user_id player,
                                  std::string detail) {
  add_violation(kind, time, std::format("player {}", std::to_underlying(player)),
                std::move(detail));
}

void violation_log::add_violation(invariant kind, event_context context, const match_id& match,
                                  std::string_view detail) {
  add_violation(kind, context.time, match, append_server_index(detail, context));
}

void violation_log::add_violation(invariant kind, simulation_time time, const match_id& match,
                                  std::string detail) {
  add_violation(kind, time, "match " + match.text, std::move(detail));
}

}  // namespace muster::bench
