#include <algorithm>
#include <filesystem>
#include <format>
#include <memory>
#include <optional>
#include <print>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <muster/app/cli/store_option.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/config/environment.hpp>
#include <muster/app/config/toml_reader.hpp>
#include <muster/app/store/postgres/postgres_address.hpp>
#include <muster/messages/support/invariant.hpp>

namespace muster::cli {
namespace {

struct check_options {
  std::filesystem::path config_file = "muster.toml";
  std::optional<std::string> store_url;
};

std::string format_quantity(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Returns text such as "2 teams of 4 to 5" or "1 against 5 to 7".
std::string describe_teams(const std::vector<team_rule>& teams) {
  check_invariant(!teams.empty(), "a queue has at least one team");
  std::vector<std::string> sizes;
  sizes.reserve(teams.size());
  for (const team_rule& team : teams)
    sizes.push_back(team.min == team.max ? std::to_string(team.max)
                                         : std::format("{} to {}", team.min, team.max));
  if (std::ranges::count(sizes, sizes.front()) == std::ssize(sizes))
    return std::format("{} of {}", format_quantity(teams.size(), "team"), sizes.front());
  return fmt::to_string(fmt::join(sizes, " against "));
}

std::string describe_queue(const queue_rules& queue) {
  std::vector<std::string> parts{describe_teams(queue.teams),
                                 std::format("place {}", std::to_underlying(queue.place))};
  if (!queue.match.places.empty()) parts.back() += " or by " + queue.match.place_by;
  // `std::format` would print 100000 as 1e+05.
  if (queue.skill_spread) parts.push_back(fmt::format("skill within {}", *queue.skill_spread));
  for (const attribute_rule& rule : queue.attribute_rules)
    parts.push_back((rule.kind == attribute_rule::test::equal ? "equal " : "common ") + rule.name);
  if (std::ranges::any_of(queue.roles, [](const auto& rules) { return !rules.empty(); }))
    parts.emplace_back("roles");
  if (!queue.relaxations.empty())
    parts.push_back("relaxes in " + format_quantity(queue.relaxations.size(), "step"));
  if (queue.match.ready_check)
    parts.push_back("ready check of " + format_duration(*queue.match.ready_check));
  parts.push_back("tickets expire after " + format_duration(queue.ticket_ttl));
  return fmt::to_string(fmt::join(parts, ", "));
}

void print_universe(const universe_settings& universe) {
  std::print("universe {}: {}", universe.id.text, format_quantity(universe.queues.size(), "queue"));
  if (universe.lobby_place)
    std::print(", lobby place {}", std::to_underlying(*universe.lobby_place));
  std::println("{}", universe.handoff.access_codes ? ", access codes" : "");
  for (const queue_rules& queue : universe.queues)
    std::println("  {}: {}", queue.name, describe_queue(queue));
}

void check_config(const check_options& options) {
  const config settings = load_config(options.config_file);
  const std::vector<key_record> keys =
      parse_environment_keys(read_secret_variables(), settings.universes);
  if (options.store_url) const postgres::address validated_address{*options.store_url};

  std::ranges::for_each(settings.universes, print_universe);
  for (const key_record& key : keys)
    std::println("{}: the key with the id {}", get_key_variable_name(key.universe), key.id.text);
  if (options.store_url) std::println("store: valid PostgreSQL URL; connection not tested");
  std::println("{} is valid", options.config_file.string());
}

}  // namespace

void add_check_command(CLI::App& program) {
  const auto options = std::make_shared<check_options>();
  CLI::App& command = *program.add_subcommand("check", "Validate a config file and summarize it");
  command.add_option("file,--config", options->config_file, "Config file")
      ->type_name("FILE")
      ->default_str(options->config_file.string());
  add_store_option(command, options->store_url, "Also validate the syntax of this URL");
  command.footer(
      "Also validates the keys in the environment. Exits with 0 if everything is valid, else 1.\n"
      "Example:\n  muster check /etc/muster/muster.toml");
  command.callback([options] { check_config(*options); });
}

}  // namespace muster::cli
