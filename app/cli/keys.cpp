#include <algorithm>
#include <chrono>
#include <format>
#include <iostream>
#include <memory>
#include <optional>
#include <print>

#include <CLI/CLI.hpp>

#include <muster/app/auth/api_keys.hpp>
#include <muster/app/auth/key_files.hpp>
#include <muster/app/cli/duration_option.hpp>
#include <muster/app/cli/store_option.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/server.hpp>
#include <muster/app/store/postgres/postgres_keys.hpp>
#include <muster/app/store/postgres/postgres_schema.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>

namespace muster::cli {
namespace {

constexpr std::chrono::seconds max_key_overlap = std::chrono::days{365};

struct keys_options {
  std::filesystem::path data_directory = server_options{}.data_directory;
  std::optional<std::string> store_url;
  std::optional<std::string> universe;
  bool is_metrics_key = false;
  key_id key;
  std::int64_t overlap_seconds = std::chrono::seconds{24h}.count();
};

/// Opens an existing key store and never creates one: a key issued in a mistyped location would be
/// valid for no backend.
std::unique_ptr<key_store> open_key_store(const keys_options& options) {
  if (options.store_url) {
    const postgres::address database{*options.store_url};
    postgres::check_schema(database);
    return postgres::open_key_store(database);
  }
  if (!std::filesystem::exists(get_key_database_path(options.data_directory)))
    throw std::runtime_error{
        get_key_database_path(options.data_directory).string() +
        ": does not exist; pass the --data or --store that `muster serve` uses"};
  return open_sqlite_key_store(options.data_directory);
}

key_record get_revocable_key(key_store& store, const key_id& id) {
  const std::vector<key_record> keys = store.list_keys();
  const auto it = std::ranges::find(keys, id, &key_record::id);
  // The message omits `id`, because the user may have passed the secret key by mistake.
  if (it == keys.end()) throw std::runtime_error{"no key has that id; see `muster keys list`"};
  if (it->kind == key_kind::node)
    throw std::runtime_error{"a node key expires when its process exits; restart the node"};
  return *it;
}

void issue_key(key_store& store, key_kind kind, const universe_id& universe) {
  const std::string key = generate_key();
  const key_record record = make_key_record(key, kind, universe);
  if (!store.add_key(record))
    throw std::runtime_error{"the new key's id is already in use; try again"};
  if (!(std::cout << key << '\n' << std::flush))
    throw std::runtime_error{"cannot write the new key; revoke " + record.id.text};
  std::cerr << std::format("Created key {}. It cannot be shown again.\n", record.id.text);
}

void create_key(key_store& store, const keys_options& options) {
  if (options.is_metrics_key) return issue_key(store, key_kind::metrics, {});
  if (!options.universe) return issue_key(store, key_kind::admin, {});
  const universe_id universe{*options.universe};
  if (const auto validation_error = validate_universe_name(universe))
    throw std::runtime_error{*validation_error};
  if (!std::ranges::contains(store.list_keys(), universe, &key_record::universe))
    throw std::runtime_error{
        std::format("the universe {:?} has never been served from this store", universe.text)};
  issue_key(store, key_kind::game, universe);
}

std::string format_key_state(const key_record& key) {
  if (key.is_expired()) return "ended";
  if (!key.time_to_expiry) return "active";
  const auto minutes_left = std::chrono::ceil<std::chrono::minutes>(*key.time_to_expiry).count();
  return std::format("ends in {}h{:02}m", minutes_left / 60, minutes_left % 60);
}

void list_keys(key_store& store, const keys_options&) {
  constexpr std::string_view row_format = "{:12}  {:8}  {:16}  {:20}  {}\n";
  const std::vector<key_record> keys = store.list_keys();
  std::print(row_format, "ID", "KIND", "UNIVERSE", "CREATED", "STATE");
  for (const key_record& key : keys)
    std::print(row_format, key.id.text, to_string(key.kind),
               key.universe.empty() ? "-" : key.universe.text,
               std::format("{:%FT%TZ}", key.created_at), format_key_state(key));
}

void rotate_key(key_store& store, const keys_options& options) {
  const key_record old_key = get_revocable_key(store, options.key);
  // Issue the new key before expiring the old one, so that a failure in between leaves a valid key.
  issue_key(store, old_key.kind, old_key.universe);
  store.expire_key(old_key.id, std::chrono::seconds{options.overlap_seconds});
  std::cerr << std::format("Key {}: {}.\n", old_key.id.text,
                           format_key_state(get_revocable_key(store, old_key.id)));
}

void revoke_key(key_store& store, const keys_options& options) {
  store.expire_key(get_revocable_key(store, options.key).id, 0s);
  std::cerr << std::format("Key {}: ended.\n", options.key.text);
}

}  // namespace

void add_keys_command(CLI::App& program) {
  const auto options = std::make_shared<keys_options>();
  CLI::App& keys_command =
      *program.add_subcommand("keys", "Create, list, rotate and revoke API keys");
  keys_command.require_subcommand(1);
  keys_command.footer("Example:\n  muster keys list --data /var/lib/muster");

  const auto add_action = [&](const std::string& name, const char* description, auto action,
                              const std::string& example) -> CLI::App& {
    CLI::App& command = *keys_command.add_subcommand(name, description);
    command.add_option("--data", options->data_directory, "The backend's data directory")
        ->type_name("DIR")
        ->default_str(options->data_directory.string());
    add_store_option(command, options->store_url, "A cluster's database, instead of --data");
    command.footer("Example:\n  muster keys " + name + ' ' + example);
    command.callback([options, action] { action(*open_key_store(*options), *options); });
    return command;
  };

  CLI::App& owner_group =
      *add_action("new", "Create and print a key", create_key, "--universe default")
           .add_option_group("Owner", "The client that will use the key");
  owner_group.add_option("--universe", options->universe, "Key for this universe's game servers")
      ->type_name("NAME");
  owner_group.add_flag("--operator")->description("Key for the admin API and dashboard");
  owner_group.add_flag("--metrics", options->is_metrics_key,
                       "Key for Prometheus, valid only for /metrics");
  owner_group.require_option(1);

  add_action("list", "Show every key's id and state", list_keys, "--data /var/lib/muster");

  CLI::App& rotate_command =
      add_action("rotate", "Print a replacement key; expire the old one after --overlap",
                 rotate_key, "3f9a1c07b2de --overlap 7d");
  rotate_command.add_option("ID", options->key.text, "From `muster keys list`")->required();
  rotate_command.add_option("--overlap", options->overlap_seconds, "How long both keys are valid")
      ->transform(make_seconds_transform(0s, max_key_overlap))
      ->type_name("DURATION")
      ->default_str("24h");

  add_action("revoke", "Expire a key immediately", revoke_key, "3f9a1c07b2de")
      .add_option("ID", options->key.text, "From `muster keys list`")
      ->required();
}

}  // namespace muster::cli
