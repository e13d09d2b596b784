#include <muster/app/config/config.hpp>

#include <muster/app/auth/key_files.hpp>
#include <muster/app/config/universe.hpp>

namespace muster {
namespace {

constexpr std::size_t max_universes = 1'000;

constexpr std::string_view example_config_text = R"(
lobby_place_id = 1000

[queues.duel]
place_id = 2000
teams = 2
team_size = 1

[queues.ranked]
place_id = 3000
teams = 2
team_size = 5
min_to_start = 4
skill_spread = 200

[queues.coop]
place_id = 4000
teams = 1
team_size = 4
min_to_start = 2
)";

void add_named_universes(const config_value& named_universes, const universe_settings& top_level,
                         config& result) {
  for (const auto& [name, value] : named_universes.as_named_entries(max_universes)) {
    const universe_id id{name};
    if (const auto reason = validate_universe_name(id)) value.throw_error(*reason);
    if (id == top_level.id && !top_level.queues.empty())
      value.throw_error(
          "the top-level queues already define this universe; move them into this table");
    value.as_table([&](config_table& table) {
      result.universes.push_back(read_universe(table, id, top_level));
    });
  }
}

config read_config(config_table& table) {
  const universe_settings top_level = read_universe(table, universe_settings{}.id);
  const auto named_universes = table.find("universes");
  table.reject_unknown_keys();

  config result;
  if (!top_level.queues.empty()) result.universes.push_back(top_level);
  if (named_universes) add_named_universes(*named_universes, top_level, result);
  if (result.universes.empty())
    table.throw_error("queues", "there are none; add a [queues.NAME], or a [universes.NAME]");
  if (top_level.lobby_place && top_level.queues.empty())
    table.throw_error("lobby_place_id",
                      "a place belongs to one game; move it to its [universes.NAME]");
  return result;
}

}  // namespace

config load_config(const std::filesystem::path& file) {
  config result = parse_config(read_toml_text(file), file.string());
  result.source.modified_at = std::filesystem::last_write_time(file);
  return result;
}

config parse_config(std::string_view text, std::string_view source_name) {
  config result;
  read_toml(text, source_name, [&](config_table& table) { result = read_config(table); });
  result.source = {.text = std::string{text}, .digest = compute_sha256(text)};
  return result;
}

config make_example_config() {
  config result = parse_config(example_config_text, "the built-in example");
  result.source.is_example = true;
  return result;
}

}  // namespace muster
