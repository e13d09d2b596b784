// Times the matcher on seeded pools, against `std::sort` of the same tickets by skill.
//
//     matcher_benchmark [--json] [--seed N] [POOL...] [SIZE...]

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <format>
#include <functional>
#include <iterator>
#include <optional>
#include <print>
#include <random>
#include <span>
#include <string_view>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <muster/actors/matcher/matcher.hpp>

namespace muster {
namespace {

using milliseconds = std::chrono::duration<double, std::milli>;
using random_engine = std::mt19937_64;

constexpr time_point now{};
constexpr std::size_t tickets_per_measurement = 300'000;  // A smaller pool is timed more times.

enum class skill_distribution { integer, fractional, all_equal };

struct pool_spec {
  std::string name;
  queue_rules rules;
  /// Element i is the relative frequency of parties of size i + 1.
  std::vector<double> party_weights{1};
  skill_distribution distribution = skill_distribution::integer;
  std::function<void(party_details&, random_engine&)> generate_details;
};

queue_rules make_team_rules(std::size_t team_count, int team_size, double spread) {
  return {.teams = std::vector<team_rule>(team_count, {team_size, team_size}),
          .skill_spread = spread};
}

queue_rules make_5v5_rules(const std::function<void(queue_rules&)>& customize) {
  queue_rules rules = make_team_rules(2, 5, 200);
  customize(rules);
  return rules;
}

void generate_mode_and_maps(party_details& party, random_engine& engine) {
  party.attributes["mode"] = {std::format("mode{}", engine() % 3)};
  const auto map_index = engine() % 8;
  party.attributes["maps"] = {std::format("map{}", map_index),
                              std::format("map{}", (map_index + 1 + engine() % 7) % 8)};
}

auto make_role_generator(std::vector<std::vector<std::string>> choices) {
  return [choices = std::move(choices)](party_details& party, random_engine& engine) {
    for (auto& member : party.members) member.roles = choices[engine() % choices.size()];
  };
}

std::vector<pool_spec> make_pool_specs() {
  using test = attribute_rule::test;
  const std::vector<double> mixed_party_weights{60, 20, 10, 6, 4};
  const auto default_rules = make_team_rules(2, 5, 200);
  const auto role_rules = make_5v5_rules([](queue_rules& rules) {
    rules.roles.assign(2, {{"tank", 0, 1}, {"healer", 0, 1}, {"damage", 0, 3}});
  });
  const auto map_rules = make_5v5_rules([](queue_rules& rules) {
    rules.attribute_rules = {{"mode", test::equal}, {"maps", test::common}};
  });
  const auto code_rules =
      make_5v5_rules([](queue_rules& rules) { rules.attribute_rules = {{"code", test::equal}}; });
  const auto relaxation_rules = make_5v5_rules([](queue_rules& rules) {
    rules.skill_spread = 50;
    rules.relaxations = {{2s, 100}, {4s, 200}};
  });
  const auto generate_code = [](party_details& party, random_engine& engine) {
    party.attributes["code"] = {std::to_string(engine() % 5'000)};
  };
  const auto generate_avoid_lists = [](party_details& party, random_engine& engine) {
    for (auto& member : party.members)
      member.avoid = {static_cast<user_id>(engine() % static_cast<std::uint64_t>(member.user))};
  };
  return {
      {"1v1", make_team_rules(2, 1, 100)},
      {"5v5", default_rules},
      {"5v5-parties", default_rules, mixed_party_weights},
      {"widening", relaxation_rules, mixed_party_weights},
      {"mode-and-maps", map_rules, mixed_party_weights, skill_distribution::integer,
       generate_mode_and_maps},
      {"5000-values", code_rules, mixed_party_weights, skill_distribution::integer, generate_code},
      {"avoid", default_rules, mixed_party_weights, skill_distribution::integer,
       generate_avoid_lists},
      {"roles", role_rules, mixed_party_weights, skill_distribution::integer,
       make_role_generator({{"tank"}, {"healer"}, {"damage"}, {"damage"}, {"damage", "tank"}, {}})},
      {"no-healers", role_rules, mixed_party_weights, skill_distribution::integer,
       make_role_generator({{"tank"}, {"damage"}, {"damage", "tank"}})},
      {"fractional", default_rules, mixed_party_weights, skill_distribution::fractional},
      {"one-skill", default_rules, mixed_party_weights, skill_distribution::all_equal},
      {"threes-and-fours", default_rules, {0, 0, 1, 1}},
      {"50v50", make_team_rules(2, 50, 200), mixed_party_weights},
      {"25-squads", make_team_rules(25, 4, 200), {60, 20, 10, 6}},
  };
}

/// Generates `ticket_count` tickets. Party skill is normally distributed around 1,500, and each
/// member's skill around the party's.
std::vector<candidate> generate_pool(const pool_spec& spec, std::size_t ticket_count,
                                     std::uint64_t seed) {
  random_engine engine{ticket_count + (seed << 32U)};
  std::discrete_distribution<int> party_size{spec.party_weights.begin(), spec.party_weights.end()};
  std::normal_distribution<double> standard_normal;
  std::vector<candidate> tickets(ticket_count);
  std::int64_t last_user_id = 0;
  for (std::size_t key = 0; key < ticket_count; ++key) {
    candidate& ticket =
        tickets[key] = {ticket_key{key}, 1 + party_size(engine), 0, now - 10ms * (engine() % 501)};
    const double party_skill = 1'500 + 300 * standard_normal(engine);
    party_details party;
    for (int player = 0; player < ticket.size; ++player) {
      const double skill = party_skill + 50 * standard_normal(engine);
      ticket.skill += spec.distribution == skill_distribution::integer ? std::round(skill) : skill;
      party.members.push_back({user_id{++last_user_id}});
    }
    ticket.skill =
        spec.distribution == skill_distribution::all_equal ? 1'500 : ticket.skill / ticket.size;
    if (!spec.generate_details) continue;
    spec.generate_details(party, engine);
    ticket.details = std::make_shared<party_details>(std::move(party));
  }
  return tickets;
}

/// Uses CPU time, which other processes affect less than wall time.
milliseconds measure_cpu_time(const auto& work) {
  const auto start = std::clock();
  work();
  return std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>{std::clock() - start};
}

std::size_t get_peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1'024;
}

struct matcher_costs {
  milliseconds sort_time = milliseconds::max();
  milliseconds add_time = milliseconds::max();
  milliseconds pass_time = milliseconds::max();
  std::size_t work_units = 0;
  std::size_t memory_bytes = 0;  ///< Peak memory of the matcher and its matches.
};

/// Returns the work units used. The matcher does not expose that count, so this runs passes with a
/// small budget and sums the budgets.
std::size_t run_passes_to_completion(matcher& pool, std::vector<match_proposal>& matches) {
  constexpr std::size_t work_budget = 2'000;
  std::size_t work_units = 0;
  for (pass_result result{.unfinished = true}; result.unfinished; work_units += work_budget) {
    result = pool.pass(now, work_budget);
    std::ranges::move(result.matches, std::back_inserter(matches));
  }
  return work_units;
}

/// Repeats the measurement and returns the minimum time of each phase.
matcher_costs measure_pool(const queue_rules& rules, const std::vector<candidate>& tickets,
                           std::vector<match_proposal>& matches) {
  const auto compare_skill = [](const candidate& lhs, const candidate& rhs) {
    return lhs.skill < rhs.skill;
  };
  const auto run_count = std::clamp<std::size_t>(tickets_per_measurement / tickets.size(), 3, 9);
  auto sorted = tickets;
  const auto memory_before = get_peak_memory_bytes();
  matcher_costs best;
  for (std::size_t run_index = 0; run_index < run_count; ++run_index) {
    sorted = tickets;
    matches.clear();
    const auto pool = make_matcher(rules);
    // NOLINTNEXTLINE(modernize-use-ranges): the published baseline is `std::sort`.
    const auto sort_tickets = [&] { std::sort(sorted.begin(), sorted.end(), compare_skill); };
    const auto add_tickets = [&] {
      for (const candidate& ticket : tickets) pool->add(ticket);
    };
    const auto run_passes = [&] { best.work_units = run_passes_to_completion(*pool, matches); };
    best.sort_time = std::min(best.sort_time, measure_cpu_time(sort_tickets));
    best.add_time = std::min(best.add_time, measure_cpu_time(add_tickets));
    best.pass_time = std::min(best.pass_time, measure_cpu_time(run_passes));
    if (run_index == 0) best.memory_bytes = get_peak_memory_bytes() - memory_before;
  }
  return best;
}

struct match_quality {
  double matched_fraction = 0;  ///< Of all players, from 0 to 1.
  double mean_spread = 0;
};

match_quality evaluate_matches(std::span<const match_proposal> matches,
                               std::span<const candidate> tickets) {
  double total_player_count = 0;
  for (const candidate& ticket : tickets) total_player_count += ticket.size;
  match_quality result;
  for (const match_proposal& match : matches) {
    std::vector<double> skills;
    for (const auto& team : match.teams) {
      for (const ticket_key key : team) {
        result.matched_fraction += tickets[static_cast<std::size_t>(key)].size;
        skills.push_back(tickets[static_cast<std::size_t>(key)].skill);
      }
    }
    const auto [min_skill, max_skill] = std::ranges::minmax(skills);
    result.mean_spread += (max_skill - min_skill) / static_cast<double>(matches.size());
  }
  result.matched_fraction /= total_player_count;
  return result;
}

struct benchmark_options {
  std::vector<pool_spec> pools;
  std::vector<std::size_t> sizes;
  std::uint64_t seed = 0;
  bool print_json = false;
};

void print_heading() {
  std::print(
      "| Pool             | Tickets | Sort ms | Pass ms | Pass/sort | With adds | Work/ticket "
      "| Bytes/ticket | Matched | Spread |\n"
      "|------------------|--------:|--------:|--------:|----------:|----------:|------------:"
      "|-------------:|--------:|-------:|\n");
}

void print_row(const pool_spec& spec, std::size_t ticket_count, const benchmark_options& options) {
  constexpr std::string_view text_format =
      "| {:<16} | {:>7} | {:>7.2f} | {:>7.2f} | {:>9.1f} | {:>9.1f} | {:>11} | {:>12} | {:>6.2f}% "
      "| {:>6.2f} |\n";
  constexpr std::string_view json_format =
      R"({{"pool":"{}","tickets":{},"sort_ms":{:.3f},"pass_ms":{:.3f},"pass_over_sort":{:.2f},)"
      R"("with_adds_over_sort":{:.2f},"work_per_ticket":{},"bytes_per_ticket":{},)"
      R"("matched_percent":{:.3f},"mean_spread":{:.3f}}})"
      "\n";
  const auto tickets = generate_pool(spec, ticket_count, options.seed);
  std::vector<match_proposal> matches;
  const auto [sort_time, add_time, pass_time, work_units, memory_bytes] =
      measure_pool(spec.rules, tickets, matches);
  const auto [matched_fraction, spread] = evaluate_matches(matches, tickets);
  const auto print_values = [&](const auto&... values) {
    std::vprint_unicode(stdout, options.print_json ? json_format : text_format,
                        std::make_format_args(values...));
  };
  print_values(spec.name, ticket_count, sort_time.count(), pass_time.count(), pass_time / sort_time,
               (add_time + pass_time) / sort_time, work_units / ticket_count,
               memory_bytes / ticket_count, 100 * matched_fraction, spread);
}

/// Runs `work` in a forked process, so that no measurement reuses the heap of an earlier one.
/// Returns whether the process succeeded.
bool run_in_child_process(const auto& work) {
  std::fflush(stdout);
  const pid_t child_pid = fork();
  if (child_pid == 0) {
    work();
    _exit(std::fflush(stdout));
  }
  int status = 0;
  return child_pid > 0 && waitpid(child_pid, &status, 0) == child_pid && status == 0;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view argument) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(argument.begin(), argument.end(), number);
  return error == std::errc{} && end == argument.end() ? std::optional{number} : std::nullopt;
}

std::optional<benchmark_options> parse_arguments(std::span<char*> arguments) {
  const auto all_specs = make_pool_specs();
  benchmark_options options;
  for (auto next_argument = arguments.begin(); next_argument != arguments.end();) {
    const std::string_view argument = *next_argument++;
    const auto named_spec = std::ranges::find(all_specs, argument, &pool_spec::name);
    if (named_spec != all_specs.end()) {
      options.pools.push_back(*named_spec);
    } else if (const auto ticket_count = parse_unsigned(argument).value_or(0); ticket_count > 0) {
      options.sizes.push_back(ticket_count);
    } else if (argument == "--json") {
      options.print_json = true;
    } else if (argument == "--seed" && next_argument != arguments.end() &&
               parse_unsigned(*next_argument)) {
      options.seed = *parse_unsigned(*next_argument++);
    } else {
      return std::nullopt;
    }
  }
  if (options.pools.empty()) options.pools = all_specs;
  if (options.sizes.empty()) options.sizes = {5'000, 100'000, 1'000'000};
  return options;
}

int run_matcher_benchmarks(std::span<char*> arguments) {
  const auto options = parse_arguments(arguments);
  if (!options) {
    std::print(
        stderr,
        "usage: matcher_benchmark [--json] [--seed N] [POOL...] [SIZE...]\nThe pools are:\n");
    for (const pool_spec& spec : make_pool_specs()) std::println(stderr, "  {}", spec.name);
    return 2;
  }
  if (!options->print_json) print_heading();
  for (const pool_spec& spec : options->pools)
    for (const std::size_t ticket_count : options->sizes)
      if (!run_in_child_process([&] { print_row(spec, ticket_count, *options); })) return 1;
  return 0;
}

}  // namespace
}  // namespace muster

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws.
int main(int argc, char** argv) {
  return muster::run_matcher_benchmarks({argv + 1, argv + argc});
}
