#include <muster/bench/cost/costly_queues.hpp>

#include <algorithm>
#include <format>
#include <initializer_list>
#include <random>
#include <string_view>
#include <tuple>
#include <utility>

#include <muster/messages/limits.hpp>

namespace muster::bench {
namespace {

/// The parameters of one queue's rules, and of the distribution of its searches.
struct queue_workload {
  int team_count = 2;
  int min_team_size = 5;
  int max_team_size = 5;
  int min_party_size = 1;
  int max_party_size = 1;
  int party_size_step = 1;  ///< Above 1, the parties may be unable to fill a team exactly.
  int skill_spread = 0;     ///< 0 for no limit. Skills range from 0 to 3,000.
  int role_count = 0;
  int max_roles_per_player = 1;
  int first_role_percent = 0;  ///< The share of players who accept the first role. 0: no bias.
  int common_attribute_count = 0;
  int values_per_attribute = 1;
  int equal_attribute_count = 0;
  int value_range = 1;  ///< The number of distinct values of each attribute.
  int value_bytes = 1;
  bool drops_attributes = false;
  int avoided_count = 0;
  int avoid_range = 1;  ///< A player avoids users whose ids are at most this much lower.
  int relaxation_count = 0;
  bool relaxes_by_every_ticket = false;
};

class costly_queue_generator {
 public:
  explicit costly_queue_generator(std::uint64_t seed) : engine_(seed) {}

  costly_queue generate_queue(std::uint64_t kind_index, std::size_t ticket_count) {
    costly_queue queue{.kind = std::string{select_workload(kind_index)}, .rules = make_rules()};
    for (std::size_t index = 0; index < ticket_count; ++index)
      queue.searches.push_back(generate_search(index, queue.rules));
    return queue;
  }

 private:
  int next_int(int min_value, int max_value) {
    return min_value +
           static_cast<int>(engine_() % static_cast<std::uint64_t>(max_value - min_value + 1));
  }

  template <class Item>
  Item select_one(std::initializer_list<Item> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  /// Sets `workload_`, and returns the name of its kind.
  std::string_view select_workload(std::uint64_t kind_index) {
    workload_.skill_spread = select_one({0, 50, 400});
    workload_.relaxes_by_every_ticket = select_one({false, true});
    switch (kind_index) {
      case 0:
        set_teams({2, 20}, 5);
        workload_.min_party_size = 2;
        workload_.role_count = 4;
        workload_.first_role_percent = 3;
        return "a scarce role";
      case 1:
        set_teams(select_one<team_layout>({{2, 1}, {2, 5}, {2, 20}}), 4);
        add_common_attributes();
        return "attribute combinations";
      case 2:
        set_largest_teams();
        return "700 seats";
      case 3:
        set_teams(select_one<team_layout>({{2, 8}, {4, 4}, {2, 50}, {25, 4}, {2, 350}, {70, 10}}),
                  select_one({1, 3, 8}));
        add_roles();
        return "eight roles";
      case 4:
        set_teams(select_one<team_layout>({{2, 5}, {2, 50}, {25, 4}, {2, 350}}),
                  select_one({1, 4, 25}));
        add_avoid_lists();
        return "avoid lists";
      case 5:
        set_teams(select_one<team_layout>({{2, 5}, {2, 20}, {25, 4}}), 5);
        add_relaxations();
        return "relaxation stages";
      case 6:
        set_teams(select_one<team_layout>({{2, 5}, {20, 35}, {7, 99}, {2, 349}, {100, 7}}), 40);
        workload_.min_party_size = workload_.party_size_step = 2;
        return "party sizes";
      default:
        set_teams(select_one<team_layout>({{2, 5}, {2, 20}, {25, 4}, {10, 70}}), 5);
        add_relaxations();
        add_common_attributes();
        add_roles();
        add_avoid_lists();
        return "every rule";
    }
  }

  struct team_layout {
    int team_count = 0;
    int team_size = 0;
  };

  void set_teams(team_layout layout, int max_party_size) {
    workload_.team_count = layout.team_count;
    workload_.min_team_size = workload_.max_team_size = layout.team_size;
    workload_.max_party_size = std::min(max_party_size, layout.team_size);
  }

  void set_largest_teams() {
    const int team_count = select_one({1, 2, 7, 35, 175, 350, 700});
    set_teams({team_count, static_cast<int>(limits::max_players_per_match) / team_count},
              select_one({1, 5, 30}));
    if (select_one({false, true})) workload_.min_team_size = next_int(1, workload_.max_team_size);
  }

  void add_common_attributes() {
    // Each pair gives the maximum number of combinations.
    std::tie(workload_.common_attribute_count, workload_.values_per_attribute) =
        select_one<std::pair<int, int>>({{2, 16}, {2, 16}, {4, 4}, {8, 2}});
    workload_.equal_attribute_count = std::min(workload_.equal_attribute_count, 8);
    workload_.value_range = workload_.values_per_attribute * select_one({1, 2, 8, 1'000'000});
    workload_.value_bytes = select_one({8, static_cast<int>(limits::max_id_bytes)});
  }

  void add_roles() {
    workload_.role_count = limits::max_roles_per_queue;
    workload_.max_roles_per_player = select_one({1, 2, 4});
    workload_.first_role_percent = select_one({0, 5});
  }

  void add_avoid_lists() {
    workload_.avoided_count = select_one({10, static_cast<int>(limits::max_avoided_per_player)});
    workload_.avoid_range = select_one({100, 1'000, 100'000});
  }

  void add_relaxations() {
    workload_.relaxation_count = limits::max_relaxations_per_queue;
    workload_.skill_spread = select_one({1, 20});
    workload_.equal_attribute_count = select_one({0, 2, 16});
    workload_.value_range = select_one({2, 1'000'000});
    workload_.drops_attributes = true;
  }

  [[nodiscard]] queue_rules make_rules() const {
    queue_rules rules{.name = "costly", .place = place_id{2}};
    rules.teams.assign(workload_.team_count,
                       {.min = workload_.min_team_size, .max = workload_.max_team_size});
    if (workload_.skill_spread > 0) rules.skill_spread = workload_.skill_spread;
    if (workload_.relaxes_by_every_ticket) rules.relax_by = relax_by::every_ticket;

    std::vector<role_rule> roles;
    for (int role = 0; role < workload_.role_count; ++role) {
      const int min_count = workload_.max_team_size / workload_.role_count;
      const bool has_remainder = workload_.max_team_size % workload_.role_count != 0;
      roles.push_back(
          {std::format("role{}", role), min_count, min_count + (has_remainder ? 1 : 0)});
    }
    rules.roles.assign(workload_.team_count, roles);

    const int attribute_count = workload_.common_attribute_count + workload_.equal_attribute_count;
    for (int index = 0; index < attribute_count; ++index) {
      attribute_rule& rule = rules.attribute_rules.emplace_back(std::format("attribute{}", index));
      if (index < workload_.common_attribute_count) rule.kind = attribute_rule::test::common;
      // The `common` rules are dropped last, so that they multiply the cost of the other stages.
      if (workload_.drops_attributes) rule.dropped_after = 2s * (attribute_count - index) + 1s;
    }
    for (int step = 1; step <= workload_.relaxation_count; ++step)
      rules.relaxations.push_back({2s * step, workload_.skill_spread * (step + 1)});
    return rules;
  }

  search_request generate_search(std::size_t index, const queue_rules& rules) {
    search_request search{.ticket = {std::format("t{}", index)}, .queue = rules.name};
    const int step_count =
        (workload_.max_party_size - workload_.min_party_size) / workload_.party_size_step;
    const int party_size =
        workload_.min_party_size + workload_.party_size_step * next_int(0, step_count);
    const int party_skill = next_int(0, 1'500);
    for (int member = 0; member < party_size; ++member)
      search.players.push_back(generate_member(party_skill, rules));
    for (const attribute_rule& rule : rules.attribute_rules)
      search.attributes[rule.name] = generate_values(
          rule.kind == attribute_rule::test::common ? workload_.values_per_attribute : 1);
    return search;
  }

  ticket_member generate_member(int party_skill, const queue_rules& rules) {
    ticket_member member{.player = {user_id{++last_user_id_}, visit_id{1}},
                         .skill = static_cast<double>(party_skill + next_int(0, 1'500))};
    const int role_count =
        workload_.role_count > 0 ? next_int(1, workload_.max_roles_per_player) : 0;
    for (int remaining = role_count; remaining > 0; --remaining) {
      const int min_role = workload_.first_role_percent > 0 ? 1 : 0;
      const int role = next_int(1, 100) <= workload_.first_role_percent
                           ? 0
                           : next_int(min_role, workload_.role_count - 1);
      const std::string& name = rules.roles.front()[role].name;
      if (!std::ranges::contains(member.roles, name)) member.roles.push_back(name);
    }
    for (int remaining = workload_.avoided_count; remaining > 0; --remaining)
      member.avoid.push_back(user_id{last_user_id_ - next_int(1, workload_.avoid_range)});
    return member;
  }

  std::vector<std::string> generate_values(int value_count) {
    std::vector<std::string> values;
    while (std::ssize(values) < value_count) {
      auto value = std::format("{:0{}}", next_int(1, workload_.value_range), workload_.value_bytes);
      if (!std::ranges::contains(values, value)) values.push_back(std::move(value));
    }
    return values;
  }

  std::mt19937_64 engine_;
  queue_workload workload_;
  std::int64_t last_user_id_ = 0;
};

}  // namespace

costly_queue generate_costly_queue(std::uint64_t seed, std::size_t ticket_count) {
  return costly_queue_generator{seed}.generate_queue(seed % costly_queue_kind_count, ticket_count);
}

}  // namespace muster::bench
