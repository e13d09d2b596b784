#include <filesystem>
#include <format>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <print>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <muster/app/auth/key_files.hpp>
#include <muster/app/cli/admin_client.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/config/environment.hpp>
#include <muster/app/config/place_id.hpp>
#include <muster/app/server.hpp>
#include <muster/messages/wire/overrides.hpp>

namespace muster::cli {
namespace {

struct admin_options {
  std::string url = "http://" + server_options{}.listen;
  std::filesystem::path data_directory = server_options{}.data_directory;
  std::optional<std::filesystem::path> key_file;
  std::optional<std::string> universe;
  queue_pause pause;
  server_drain drain;
};

operator_credential load_credential(const admin_options& options) {
  if (options.key_file) {
    // The message omits the path, because the user may have passed the key itself.
    if (std::error_code error; !std::filesystem::exists(*options.key_file, error) && !error)
      throw std::runtime_error{"--key-file takes a path, and this one does not exist"};
    return {read_key_file(*options.key_file), options.key_file->string()};
  }
  const std::string variable = get_key_variable_name({});
  if (const environment_map variables = read_secret_variables(); variables.contains(variable))
    return {split_environment_keys(variable, variables.at(variable)).front(), variable};
  const std::filesystem::path file = get_key_file_path(options.data_directory, {});
  if (std::error_code error; !std::filesystem::exists(file, error))
    throw std::runtime_error{
        std::format("{}: {}; pass the --data that `muster serve` uses or --key-file, or set {}",
                    file.string(), error ? error.message() : "does not exist", variable)};
  return {read_key_file(file), file.string()};
}

std::string get_only_universe(const admin_client& client) {
  const auto names = boost::json::value_to<std::vector<std::string>>(
      client.send_request("/admin/universes").at("universes"));
  if (names.size() == 1) return names.front();
  throw std::runtime_error{
      fmt::format("the backend has {} universes; pass --universe with one of: {}", names.size(),
                  fmt::join(names, ", "))};
}

/// Prints each drain as the options that `muster undrain` needs to remove it.
void print_overrides(const std::string& universe, const boost::json::value& overrides) {
  const boost::json::array& paused_queues = overrides.at("paused").as_array();
  const boost::json::array& drains = overrides.at("drains").as_array();
  std::println("universe {}:{}", universe,
               paused_queues.empty() && drains.empty() ? " nothing is paused or drained" : "");
  for (const boost::json::value& queue : paused_queues)
    std::println("  paused: {}", std::string_view{queue.as_string()});
  for (const boost::json::value& drain : drains) {
    std::print("  drained:");
    for (const auto& field : drain.as_object())
      if (!field.value().is_null())
        std::print(" --{} {}", std::string_view{field.key()}, serialize(field.value()));
    std::println();
  }
}

void send_override(const admin_client& client, const admin_options& options,
                   const std::string& action, const operator_override& requested_override) {
  const std::string universe = options.universe ? *options.universe : get_only_universe(client);
  const std::string path =
      std::format("/admin/universes/{}/{}",
                  boost::urls::encode(universe, boost::urls::unreserved_chars), action);
  print_overrides(universe, client.send_request(path, wire::encode_override(requested_override)));
}

/// Adds a subcommand that runs `action` with a client for the backend that its options select.
CLI::App& add_admin_command(CLI::App& program, const std::shared_ptr<admin_options>& options,
                            const std::string& name, const std::string& description,
                            const std::string& example_arguments,
                            std::function<void(const admin_client&)> action) {
  CLI::App& command = *program.add_subcommand(name, description);
  command.add_option("--url", options->url, "The running backend")
      ->type_name("URL")
      ->envname("MUSTER_URL")
      ->capture_default_str();
  command.add_option("--data", options->data_directory, "The backend's data directory")
      ->type_name("DIR")
      ->default_str(options->data_directory.string());
  command.add_option("--key-file", options->key_file, "File that holds an operator key")
      ->type_name("FILE");
  command.footer(std::format(
      "The key comes from --key-file, else MUSTER_OPERATOR_KEY, else DIR/keys/operator.key.\n"
      "Exits with 2 if the backend is unavailable, 3 if it rejects the key, and 1 on other "
      "errors.\nExample:\n  muster {} {}",
      name, example_arguments));
  command.callback([options, action = std::move(action)] {
    try {
      action(admin_client{options->url, load_credential(*options)});
    } catch (const admin_error& error) {
      std::cerr << "muster: " << error.what() << '\n';
      throw CLI::RuntimeError{std::to_underlying(error.get_failure())};
    }
  });
  return command;
}

void add_universe_option(CLI::App& command, admin_options& options) {
  command.add_option("--universe", options.universe, "Required if the backend has several")
      ->type_name("NAME");
}

/// `name` is also the last segment of the admin route.
void add_pause_command(CLI::App& program, const std::string& name, const std::string& description) {
  const auto options = std::make_shared<admin_options>();
  CLI::App& command = add_admin_command(program, options, name, description, "ranked",
                                        [options, name](const admin_client& client) {
                                          send_override(client, *options, name, options->pause);
                                        });
  command.add_option("queue", options->pause.queue, "The queue's name")
      ->type_name("NAME")
      ->required();
  add_universe_option(command, *options);
}

/// `name` is also the last segment of the admin route.
void add_drain_command(CLI::App& program, const std::string& name, const std::string& description) {
  const auto options = std::make_shared<admin_options>();
  CLI::App& command = add_admin_command(program, options, name, description, "--version 41",
                                        [options, name](const admin_client& client) {
                                          send_override(client, *options, name, options->drain);
                                        });
  add_universe_option(command, *options);
  CLI::App& selectors = *command.add_option_group("Servers", "A server must match every option");
  const auto add_selector = [&](const std::string& option, const std::string& type_name,
                                const std::string& help,
                                const std::function<void(const std::string&)>& set_field) {
    selectors.add_option_function(option, set_field, help)->type_name(type_name);
  };
  add_selector("--version", "TEXT", "The version that the game reports",
               [options](const std::string& text) { options->drain.version = text; });
  add_selector("--place", "ID", "The place id", [options](const std::string& text) {
    options->drain.place = parse_place_id(text, 0);  // An unpublished place has the id 0.
    if (!options->drain.place) throw CLI::ValidationError{"--place", "must be a place id"};
  });
  add_selector("--server", "ID", "The server's id",
               [options](const std::string& text) { options->drain.server = server_id{text}; });
  selectors.require_option(1, 3);
}

}  // namespace

void add_admin_commands(CLI::App& program) {
  add_pause_command(program, "pause",
                    "Stop a queue from forming matches; its tickets keep waiting");
  add_pause_command(program, "resume", "Resume a paused queue");
  add_drain_command(program, "drain", "Reject new searches from the selected game servers");
  add_drain_command(program, "undrain", "Remove the drain that has the same options");
  add_admin_command(program, std::make_shared<admin_options>(), "reload",
                    "Make a running backend reload its config file", "--data /var/lib/muster",
                    [](const admin_client& client) {
                      std::ignore = client.send_request("/admin/reload", "");
                      std::println("reloaded the config");
                    });
}

}  // namespace muster::cli
