// A complete Muster backend in which one queue uses a custom match function. It pairs each beginner
// with a veteran, whereas the built-in matcher groups players of similar skill.

#include <exception>
#include <iostream>
#include <ranges>
#include <span>
#include <vector>

#include <muster/actors/matcher/match_function.hpp>
#include <muster/app/process/control_signals.hpp>
#include <muster/app/process/log.hpp>
#include <muster/app/server.hpp>

namespace {

using namespace muster;

constexpr double min_veteran_skill = 2000;

/// `waiting_tickets` is sorted oldest first. Tickets in no returned proposal keep waiting.
std::vector<match_proposal> pair_with_veterans(std::span<const candidate> waiting_tickets,
                                               time_point) {
  std::vector<match_proposal> matches;
  std::vector<ticket_key> beginners;
  std::vector<ticket_key> veterans;
  for (const candidate& ticket : waiting_tickets) {
    if (ticket.size == 2) {
      matches.push_back({.teams = {{ticket.key}}});  // A party of two is a full team.
    } else {
      (ticket.skill < min_veteran_skill ? beginners : veterans).push_back(ticket.key);
    }
  }
  for (const auto [beginner, veteran] : std::views::zip(beginners, veterans))
    matches.push_back({.teams = {{beginner, veteran}}});
  return matches;
}

/// Also called on each reload, so that the queue keeps its match function.
config read_config() {
  config settings = load_config("muster.toml");
  for (universe_settings& universe : settings.universes) {
    for (queue_rules& queue : universe.queues) {
      if (queue.name == "mentoring") queue.make_matcher = make_matcher_factory(pair_with_veterans);
    }
  }
  return settings;
}

}  // namespace

int main(int argc, char** argv) try {
  set_up_log();
  server_options options{.read_config = read_config};
  if (argc > 1) options.listen = argv[1];

  const control_signals signals;  // Must be constructed before the server starts its threads.
  backend_server server{options, read_config()};
  while (signals.wait_for_reload()) server.reload();
} catch (const std::exception& error) {
  std::cerr << "mentoring: " << error.what() << '\n';
  return 1;
}
