#include <algorithm>
#include <csignal>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include <CLI/CLI.hpp>
#include <spdlog/spdlog.h>

#include <muster/app/cli/duration_option.hpp>
#include <muster/app/cli/store_option.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/config/environment.hpp>
#include <muster/app/process/control_signals.hpp>
#include <muster/app/process/descriptor_limit.hpp>
#include <muster/app/process/log.hpp>
#include <muster/app/server.hpp>

namespace muster::cli {
namespace {

struct serve_options {
  server_options server;
  std::optional<std::filesystem::path> config_file;
  std::string log_format_name = "text";
  std::string log_level = "info";
};

config read_settings(const std::optional<std::filesystem::path>& file,
                     const environment_map& variables) {
  if (!file) spdlog::info("no --config given; using the example queues");
  config settings = file ? load_config(*file) : make_example_config();
  settings.environment_keys = parse_environment_keys(variables, settings.universes);
  return settings;
}

void run_server(const serve_options& options) {
  server_options effective_options = options.server;
  effective_options.environment = read_secret_variables();
  const auto read_config =
      std::bind_front(read_settings, options.config_file, effective_options.environment);
  if (options.config_file) effective_options.read_config = read_config;
  const config settings = read_config();
  // Each game server keeps two connections open, and the usual soft limit is only 1,024.
  if (raise_descriptor_limit() < get_descriptor_limits().rlim_max)
    spdlog::warn("could not raise the open-file limit");
  std::signal(SIGPIPE, SIG_IGN);  // The process that reads the log may exit.
  std::signal(SIGXFSZ, SIG_IGN);  // Exceeding the file size limit then fails like a full disk.
  const control_signals signals;
  {
    backend_server running_server{effective_options, settings};
    while (signals.wait_for_reload()) running_server.reload();
    spdlog::info("stopping");
  }
  spdlog::info("stopped");
}

/// Reports a fatal error through the logger, so that the last line is valid JSON too with
/// `--log-format json`.
void run_server_with_logging(const serve_options& options) {
  set_up_log(options.log_format_name == "json" ? log_format::json : log_format::text,
             spdlog::level::from_str(options.log_level));
  try {
    run_server(options);
  } catch (const std::exception& error) {
    spdlog::error("cannot serve: {}", error.what());
    throw CLI::RuntimeError{1};
  }
}

void add_log_options(CLI::App& command, serve_options& options) {
  command
      .add_option("--log-format", options.log_format_name, "Format of the log on standard error")
      ->type_name("text|json")
      ->check(CLI::IsMember({"text", "json"}).description(""))
      ->capture_default_str();
  command.add_option("--log-level", options.log_level, "debug, info, warning or error")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}).description(""))
      ->capture_default_str();
}

}  // namespace

void add_serve_command(CLI::App& program) {
  const auto options = std::make_shared<serve_options>();
  // The other cores are for the store's thread, the kernel's network work and a TLS proxy.
  options->server.threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U);

  CLI::App& command = *program.add_subcommand("serve", "Run the backend until SIGTERM or SIGINT");
  command
      .add_option("--listen", options->server.listen, "HTTP address; port 0 selects a free port")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command.add_option("--data", options->server.data_directory, "Directory for matches and keys")
      ->type_name("DIR")
      ->default_str(options->server.data_directory.string());
  command.add_option("--config", options->config_file, "Config file (default: example queues)")
      ->type_name("FILE");
  command.add_option("--threads", options->server.threads, "Threads for HTTP and the actors")
      ->type_name("N")
      ->check(CLI::Range(1, 256).description(""))
      ->capture_default_str();
  CLI::Option* store_option =
      add_store_option(command, options->server.store, "Join the cluster on this database");
  command
      .add_option("--advertise", options->server.advertise,
                  "Address at which other nodes reach this node")
      ->type_name("HOST:PORT")
      ->needs(store_option);
  command
      .add_option("--lease", options->server.lease,
                  "Heartbeat timeout before other nodes take over")
      ->type_name("SECONDS")
      ->transform(make_seconds_transform(2s, 60s, "s"))
      ->default_str(std::to_string(options->server.lease.count()))
      ->needs(store_option);
  add_log_options(command, *options);
  command.footer(
      "SIGHUP reloads the config. Keys may come from MUSTER_OPERATOR_KEY and "
      "MUSTER_GAME_KEY_<UNIVERSE>.\n"
      "Example:\n  muster serve --config muster.toml --data /var/lib/muster");
  command.callback([options] { run_server_with_logging(*options); });
}

}  // namespace muster::cli
