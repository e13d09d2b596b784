#include <muster/app/config/queues.hpp>

#include <algorithm>
#include <format>
#include <limits>
#include <utility>

#include <muster/messages/limits.hpp>

namespace muster {
namespace {

constexpr std::size_t max_queues = 1'000;
constexpr std::size_t max_places = 1'000;
constexpr int max_match_seats = limits::max_players_per_match;

int read_integer_or(const std::optional<config_value>& value, bounds<int> allowed_range,
                    int default_value) {
  return value ? static_cast<int>(value->as_integer({allowed_range.min, allowed_range.max}))
               : default_value;
}

/// Reads a wait time, which must be at least `min_wait` and less than the queue's `ticket_ttl`.
duration read_ticket_wait(const config_value& value, duration min_wait, const queue_rules& queue) {
  const duration wait = value.as_duration({min_wait, 24h});
  if (wait >= queue.ticket_ttl)
    value.throw_error(std::format("{} must be less than ticket_ttl ({})", format_duration(wait),
                                  format_duration(queue.ticket_ttl)));
  return wait;
}

// -- Roles ----------------------------------------------------------------------------------------

/// Reads a table with `min` and `max`, or a bare number as `max`. Neither bound may be stricter
/// than in `strictest_rule`.
void read_role(const config_value& value, role_rule& role, const role_rule& strictest_rule,
               int seat_count) {
  if (!value.is_table()) {
    role.max = read_integer_or(value, {strictest_rule.max, seat_count}, 0);
    return;
  }
  value.as_table([&](config_table& table) {
    const auto min = table.find("min");
    role.max = read_integer_or(table.find("max"), {strictest_rule.max, seat_count}, role.max);
    role.min = read_integer_or(min, {0, std::min(role.max, strictest_rule.min)}, role.min);
  });
}

std::vector<role_rule> read_roles(const config_value& value, int seat_count) {
  std::vector<role_rule> roles;
  role_rule total;
  for (const auto& [name, role_value] : value.as_named_entries(limits::max_roles_per_queue)) {
    role_rule& role = roles.emplace_back(role_rule{name, 0, seat_count});
    read_role(role_value, role, {.min = seat_count, .max = 1}, seat_count);
    total.min += role.min;
    total.max += role.max;
  }
  if (total.min > seat_count)
    value.throw_error(
        std::format("the queue can never match: the roles need {} players, on a team of {}",
                    total.min, seat_count));
  if (total.max < seat_count)
    value.throw_error(
        std::format("a team can never be full: every player needs a role, and the roles cover {} "
                    "of its {} seats",
                    total.max, seat_count));
  return roles;
}

void relax_roles(const config_value& value, std::vector<role_rule>& roles, int seat_count) {
  for (const auto& [name, role_value] : value.as_named_entries(limits::max_roles_per_queue)) {
    const auto role = std::ranges::find(roles, name, &role_rule::name);
    if (role == roles.end()) role_value.throw_error("is not one of the team's roles");
    read_role(role_value, *role, role_rule{*role}, seat_count);
  }
}

void validate_role_count(const config_table& table, const team_roles& roles) {
  std::vector<std::string> names;
  for (const auto& team : roles)
    for (const role_rule& role : team)
      if (!std::ranges::contains(names, role.name)) names.push_back(role.name);
  if (names.size() > limits::max_roles_per_queue)
    table.throw_error("teams",
                      std::format("these teams have {} different roles, and the limit is {}",
                                  names.size(), limits::max_roles_per_queue));
}

// -- Teams ----------------------------------------------------------------------------------------

/// A team's raw config values: from the queue's table if all teams are equal, or from one element
/// of `teams`.
class team_config {
 public:
  team_config(config_table& table, std::string_view size_key, std::string_view min_size_key)
      : table_{table},
        size_key_{size_key},
        size_{table.find(size_key)},
        min_size_{table.find(min_size_key)},
        min_to_start_{table.find("min_to_start")},
        roles_{table.find("roles")} {}

  /// `max` is the upper bound and default of `min`, and `min` is that of `min_to_start`.
  void append_team(queue_rules& queue) const {
    if (!size_)
      table_.throw_error(size_key_, "is missing: the maximum number of players on a team");
    const int max = read_size_or_max(size_, max_match_seats);
    const int min = read_size_or_max(min_size_, max);
    queue.teams.push_back(
        {.min = min, .max = max, .min_to_start = read_size_or_max(min_to_start_, min)});
    queue.roles.push_back(roles_ ? read_roles(*roles_, max) : std::vector<role_rule>{});
  }

  void reject_present_keys(std::string_view reason) const {
    for (const auto& value : {size_, min_size_, min_to_start_, roles_})
      if (value) value->throw_error(reason);
  }

 private:
  static int read_size_or_max(const std::optional<config_value>& value, int max_size) {
    return read_integer_or(value, {1, max_size}, max_size);
  }

  const config_table& table_;
  std::string_view size_key_;
  std::optional<config_value> size_;
  std::optional<config_value> min_size_;
  std::optional<config_value> min_to_start_;
  std::optional<config_value> roles_;
};

void read_teams(const config_value& teams, const team_config& equal_team_config,
                queue_rules& queue) {
  if (!teams.is_list()) {
    for (auto remaining = teams.as_integer({1, max_match_seats}); remaining > 0; --remaining)
      equal_team_config.append_team(queue);
    return;
  }
  equal_team_config.reject_present_keys(
      "is for equal teams; in a list of teams, each team sets its own values");
  for (const config_value& team : teams.as_list({1, max_match_seats}))
    team.as_table([&](config_table& table) {
      const team_config listed_team_config{table, "size", "min_size"};
      table.reject_unknown_keys();
      listed_team_config.append_team(queue);
    });
}

void validate_seat_count(const config_table& table, const queue_rules& queue) {
  int seat_count = 0;
  for (const team_rule& team : queue.teams) seat_count += team.max;
  if (seat_count > max_match_seats)
    table.throw_error("teams",
                      std::format("these teams make a match of {} players, and the limit is {}",
                                  seat_count, max_match_seats));
  if (seat_count < queue.min_tickets)
    table.throw_error("min_tickets", "the queue can never match: it has one seat for two tickets");
  if (seat_count < queue.match.start_quorum)
    table.throw_error(
        "start_quorum",
        std::format("can never be reached: a match has {} players at most", seat_count));
}

// -- Relaxations ----------------------------------------------------------------------------------

void relax_team(config_table& table, std::string_view min_size_key, std::size_t team_index,
                const queue_rules& queue, relaxation& step) {
  table.read_setting(min_size_key, step.min_sizes[team_index], {1, step.min_sizes[team_index]});
  if (const auto roles = table.find("roles"))
    relax_roles(*roles, step.roles[team_index], queue.teams[team_index].max);
}

void relax_teams(config_table& table, const queue_rules& queue, bool teams_are_listed,
                 relaxation& step) {
  const auto team_count = queue.teams.size();
  if (!teams_are_listed) {
    relax_team(table, "min_team_size", 0, queue, step);
    std::ranges::fill(step.min_sizes, int{step.min_sizes[0]});
    std::ranges::fill(step.roles, std::vector{step.roles[0]});
  } else if (const auto teams = table.find("teams")) {
    const auto team_values = teams->as_list({team_count, team_count});
    for (std::size_t team_index = 0; team_index < team_count; ++team_index)
      team_values[team_index].as_table([&](config_table& team_table) {
        relax_team(team_table, "min_size", team_index, queue, step);
      });
  }
}

/// Reads one relaxation step. `step` holds the previous step's bounds on entry, and the relaxed
/// bounds on return.
void read_relaxation(config_table& table, const queue_rules& queue, bool teams_are_listed,
                     relaxation& step) {
  const auto after = table.find("after");
  if (const auto spread = table.find("skill_spread")) {
    if (!step.skill_spread) spread->throw_error("cannot widen, as the queue has no skill_spread");
    step.skill_spread =
        spread->as_number({*step.skill_spread, std::numeric_limits<double>::infinity()});
  }
  relax_teams(table, queue, teams_are_listed, step);
  table.reject_unknown_keys();
  if (!after)
    table.throw_error("after", "is missing: the wait time after which these bounds apply");
  const duration previous_after = std::exchange(step.after, read_ticket_wait(*after, 1ms, queue));
  if (step.after <= previous_after)
    after->throw_error(
        std::format("must be later than the step before it ({})", format_duration(previous_after)));
}

void read_relaxations(const config_value& steps, bool teams_are_listed, queue_rules& queue) {
  relaxation step{.skill_spread = queue.skill_spread, .roles = queue.roles};
  for (const team_rule& team : queue.teams) step.min_sizes.push_back(team.min);
  for (const config_value& step_value : steps.as_list({0, limits::max_relaxations_per_queue})) {
    step_value.as_table(
        [&](config_table& table) { read_relaxation(table, queue, teams_are_listed, step); });
    queue.relaxations.push_back(step);
  }
}

// -- Attributes -----------------------------------------------------------------------------------

attribute_rule::test parse_attribute_test(const config_value& value) {
  return value.as_choice<attribute_rule::test>(
      {{"equal", attribute_rule::test::equal}, {"common", attribute_rule::test::common}});
}

std::vector<std::string> parse_attribute_values(const config_value& value) {
  if (!value.is_list()) return {value.as_string()};
  std::vector<std::string> values;
  for (const config_value& item : value.as_list({1, limits::max_values_per_attribute})) {
    if (std::ranges::contains(values, item.as_string())) item.throw_error("is listed twice");
    values.push_back(item.as_string());
  }
  return values;
}

attribute_rule read_attribute_rule(const std::string& name, const config_value& value,
                                   const queue_rules& queue) {
  if (!value.is_table()) return {name, parse_attribute_test(value)};
  attribute_rule rule{name};
  value.as_table([&](config_table& table) {
    const auto test = table.find("rule");
    if (const auto values = table.find("default"))
      rule.default_values = parse_attribute_values(*values);
    if (const auto wait = table.find("dropped_after"))
      rule.dropped_after = read_ticket_wait(*wait, 1ms, queue);
    table.reject_unknown_keys();
    if (!test) table.throw_error("rule", R"(is missing: "equal" or "common")");
    rule.kind = parse_attribute_test(*test);
  });
  return rule;
}

void validate_attributes(const config_table& table, const queue_rules& queue) {
  std::size_t combination_count = 1;
  for (const attribute_rule& rule : queue.attribute_rules) {
    if (rule.kind == attribute_rule::test::common)
      combination_count *= std::max<std::size_t>(rule.default_values.size(), 1);
    if (combination_count > limits::max_attribute_combinations)
      table.throw_error("attributes",
                        std::format("the defaults can be combined in more than {} ways",
                                    limits::max_attribute_combinations));
  }
  const match_rules& match = queue.match;
  if (match.place_by.empty() && match.places.empty()) return;
  if (match.place_by.empty())
    table.throw_error("place_by", "is missing: the attribute that chooses among places");
  if (match.places.empty())
    table.throw_error("places", "is missing: a place id for each value of place_by");
  if (!std::ranges::contains(queue.attribute_rules, match.place_by, &attribute_rule::name))
    table.throw_error(
        "place_by",
        std::format("no match has a pick for {:?}: it is not in attributes", match.place_by));
}

// -- The queue ------------------------------------------------------------------------------------

void read_match_rules(config_table& table, match_rules& match) {
  if (const auto wait = table.find("ready_check"))
    match.ready_check = wait->as_duration({1s, 5min});
  if (const auto name = table.find("place_by")) match.place_by = name->as_string();
  if (const auto places = table.find("places"))
    for (const auto& [pick, place] : places->as_named_entries(max_places))
      match.places[pick] = place.as_place_id();
  if (const auto quorum = table.find("start_quorum"))
    match.start_quorum = read_integer_or(quorum, {1, max_match_seats}, 0);
  table.read_setting("start_grace", match.start_grace, {0s, 1h});
  table.read_setting("backfill", match.backfill);
  if (const auto delay = table.find("overdue_after"))
    match.overdue_after = delay->as_duration({1s, 1h});
  if (const auto timeout = table.find("arrival_deadline"))
    match.arrival_deadline = timeout->as_duration({1s, 1h});
  table.read_setting("keep_seats", match.keep_seats, {0s, 24h});
  if (const auto policy = table.find("new_search"))
    match.reject_new_search =
        policy->as_choice<bool>({{"gives_up_seat", false}, {"refused", true}});
}

queue_rules read_queue(const std::string& name, config_table& table) {
  queue_rules queue{.name = name};
  const auto place = table.find("place_id");
  const auto teams = table.find("teams");
  const team_config equal_team_config{table, "team_size", "min_team_size"};
  if (const auto spread = table.find("skill_spread"))
    queue.skill_spread = spread->as_number({0, 1e12});
  table.read_setting("min_tickets", queue.min_tickets, {1, 2});
  table.read_setting("ticket_ttl", queue.ticket_ttl, {1s, 24h});
  if (const auto wait = table.find("gather")) queue.gather = read_ticket_wait(*wait, 0s, queue);
  if (const auto rules = table.find("attributes"))
    for (const auto& [attribute, rule] : rules->as_named_entries(limits::max_attributes_per_ticket))
      queue.attribute_rules.push_back(read_attribute_rule(attribute, rule, queue));
  const auto steps = table.find("relax");
  if (const auto relax_by_value = table.find("relax_by"))
    queue.relax_by = relax_by_value->as_choice<relax_by>(
        {{"longest_wait", relax_by::longest_wait}, {"every_ticket", relax_by::every_ticket}});
  read_match_rules(table, queue.match);
  table.reject_unknown_keys();

  if (!place) table.throw_error("place_id", "is missing: the place where the matches are played");
  if (!teams) table.throw_error("teams", "is missing: a number of equal teams, or a list of teams");
  queue.place = place->as_place_id();
  read_teams(*teams, equal_team_config, queue);
  validate_seat_count(table, queue);
  validate_role_count(table, queue.roles);
  validate_attributes(table, queue);
  if (steps) read_relaxations(*steps, teams->is_list(), queue);
  return queue;
}

}  // namespace

std::vector<queue_rules> read_queues(config_table& parent) {
  std::vector<queue_rules> queues;
  if (const auto named_queues = parent.find("queues"))
    for (const auto& [name, value] : named_queues->as_named_entries(max_queues))
      value.as_table([&](config_table& table) { queues.push_back(read_queue(name, table)); });
  return queues;
}

}  // namespace muster
