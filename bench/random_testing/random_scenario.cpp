#include <muster/bench/random_testing/random_scenario.hpp>

#include <initializer_list>

#include <muster/bench/simulation/random_generator.hpp>

namespace muster::bench {
namespace {

class scenario_generator {
 public:
  explicit scenario_generator(std::uint64_t seed) : rng_(seed ^ 0x9E37'79B9'7F4A'7C15U) {
    config_ = make_real_time_scenario(
        {seed, 1 + rng_.next_below(5), 30 + rng_.next_below(50), fault_profile::none});
  }

  scenario generate_scenario() && {
    config_.arrival_window = pick_random<duration>({5s, 30s, 60s});
    config_.fault_period = config_.arrival_window + pick_random<duration>({10s, 60s, 150s});
    config_.model.match_length = pick_random<duration>({10s, 30s, 90s});
    config_.model.loading_time = 2s + rng_.next_duration(23s);
    config_.model.presence_time = pick_random<duration>({0s, 1s, 8s});
    // 5% of scenarios have no faults. There every matchable player must play, so a backend that
    // forms no matches, or turns players away, fails.
    if (rng_.next_bool(0.05)) return std::move(config_);
    randomize_rates();
    randomize_backend_faults();
    randomize_settings();
    randomize_teams(config_.backend.queues.front());
    randomize_queue_rules(config_.backend.queues.front());
    randomize_match_rules(config_.backend.queues.front());
    return std::move(config_);
  }

 private:
  template <class Value>
  Value pick_random(std::initializer_list<Value> choices) {
    return std::data(choices)[rng_.next_below(choices.size())];
  }

  void randomize_rates() {
    fault_model& model = config_.model;
    const double severity = pick_random({0.2, 1.0, 1.0});
    for (const model_parameter& parameter : get_model_parameters()) {
      const auto* rate = std::get_if<rate_parameter>(&parameter.value);
      if (!rate) continue;
      const bool is_optional_behavior = rate->storm == 0;
      model.*rate->field = is_optional_behavior
                               ? pick_random({0.0, 0.0, 0.1, 0.5})
                               : severity * rate->storm * pick_random({0.0, 0.0, 1.0, 1.0, 3.0});
    }
    // These probabilities apply per player, so at full rate hardly any match would complete
    // normally.
    model.teleport_vetoed /= 4;
    model.seat_released /= 2;
    model.server_moderated /= 4;
    model.single_lobby_matches /= 5;
    model.prepare_time = pick_random<duration>({0s, 0s, 300ms, 3s});
    model.network_outage_limit = pick_random<duration>({20s, 90s, 400s});
    // An instant arrival can overtake the source server's report of the departure.
    if (rng_.next_bool(0.2)) model.loading_time = 100ms;
    model.legacy_connector = pick_random({0.0, 0.0, 0.0, 0.0, 0.5, 1.0});
  }

  // A small scenario is short and has few commits, so the `storm` rates would rarely inject a
  // fault.
  void randomize_backend_faults() {
    fault_model& model = config_.model;
    model.commit_time = pick_random<duration>({2ms, 2ms, 300ms});
    model.commit_limit = pick_random<duration>({2s, 40s});
    for (double* rate : {&model.commit_slow, &model.commit_fails, &model.commit_unconfirmed})
      *rate = pick_random({0.0, 0.0, 0.03, 0.2});
    model.actor_fails = pick_random({0.0, 0.0, 0.5});
    model.backend_crashes = pick_random({0.0, 0.4, 1.0});
    model.restart_time = pick_random<duration>({50ms, 3s, 15s});
  }

  void randomize_settings() {
    teleport_settings& teleports = config_.backend.teleports;
    handoff_settings& handoff = config_.backend.handoff;
    teleports.match_policy = rng_.next_bool(0.2) ? policy_name::guide : policy_name::standard;
    teleports.deadline = pick_random<duration>({8s, 30s, 30s});
    teleports.shutdown_deadline = teleports.deadline - 2s;
    config_.connector.fallback_call_timeout = teleports.deadline;
    handoff.access_codes = rng_.next_bool(0.3);
    handoff.arrival_deadline = pick_random<duration>({20s, 60s, 60s});
    handoff.max_requeues = pick_random({0, 1, 3});
    handoff.host_absence = pick_random<duration>({30s, 2min});
    handoff.started_host_absence = pick_random<duration>({1min, 30min});
  }

  void randomize_teams(queue_rules& queue) {
    const team_rule team_of_one{1, 1, 1};
    const team_rule team_of_two{2, 2, 1};
    const team_rule team_of_three{2, 3, 2};
    const team_rule team_of_five{5, 5, 4};
    queue.teams = pick_random<std::vector<team_rule>>({{team_of_one, team_of_one},
                                                       {team_of_two, team_of_two},
                                                       {team_of_three, team_of_three},
                                                       {team_of_five, team_of_five},
                                                       {team_of_one, team_of_three},
                                                       {team_of_two, team_of_two, team_of_two},
                                                       {{2, 4, 1}}});
    queue.min_tickets = pick_random({1, 2});
    queue.ticket_ttl = pick_random<duration>({30s, 90s});
    queue.gather = pick_random<duration>({0s, 0s, 3s});
  }

  void randomize_queue_rules(queue_rules& queue) {
    relaxation relaxation_step{.after = pick_random<duration>({3s, 15s})};
    if (rng_.next_bool(0.3)) {
      queue.skill_spread = 400;
      relaxation_step.skill_spread = 1'000;
    }
    if (rng_.next_bool(0.3)) relaxation_step.min_sizes.assign(queue.teams.size(), 1);
    if (rng_.next_bool(0.25)) {
      for (const team_rule& team : queue.teams) {
        queue.roles.push_back({{"tank", 1, 1}, {"healer", 0, 1}, {"damage", 0, team.max}});
        relaxation_step.roles.push_back(
            {{"tank", 0, 1}, {"healer", 0, 1}, {"damage", 0, team.max}});
      }
    }
    if (rng_.next_bool(0.7)) queue.relaxations = {relaxation_step};
    queue.relax_by = pick_random({relax_by::longest_wait, relax_by::every_ticket});
    for (const auto kind : {attribute_rule::test::equal, attribute_rule::test::common}) {
      if (!rng_.next_bool(0.2)) continue;
      queue.attribute_rules.push_back({kind == attribute_rule::test::equal ? "mode" : "map",
                                       kind,
                                       pick_random<std::optional<duration>>({std::nullopt, 10s}),
                                       {"a"}});
    }
  }

  void randomize_match_rules(queue_rules& queue) {
    match_rules& match = queue.match;
    if (rng_.next_bool(0.25)) match.ready_check = pick_random<duration>({3s, 10s});
    if (rng_.next_bool(0.2))
      match.start_quorum = static_cast<int>(config_.get_seats_per_match() + 1) / 2;
    match.backfill = rng_.next_bool(0.8);
    if (rng_.next_bool(0.25)) match.overdue_after = pick_random<duration>({5s, 20s});
    if (rng_.next_bool(0.2)) match.arrival_deadline = pick_random<duration>({30s, 90s});
    match.keep_seats = pick_random<duration>({0s, 15s, 5min});
    match.reject_new_search = rng_.next_bool(0.3);
  }

  random_generator rng_;
  scenario config_;
};

}  // namespace

scenario make_random_scenario(std::uint64_t seed) {
  return scenario_generator{seed}.generate_scenario();
}

}  // namespace muster::bench
