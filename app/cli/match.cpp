#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>
#include <system_error>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <muster/app/cli/match_report.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/config/config.hpp>

namespace muster::cli {
namespace {

struct match_options {
  std::optional<std::filesystem::path> config_file;
  std::string queue_name;
  std::string ticket_path;
  bool explain = false;
};

/// `name` is a queue name, or `UNIVERSE/NAME` if several universes have a queue of that name.
/// Throws unless exactly one queue matches.
queue_rules get_queue_by_name(const config& settings, const std::string& name) {
  std::vector<const queue_rules*> matching_queues;
  std::vector<std::string> known_names;
  for (const universe_settings& universe : settings.universes) {
    for (const queue_rules& queue : universe.queues) {
      const auto full_name = universe.id.text + '/' + queue.name;
      if (name == queue.name || name == full_name) matching_queues.push_back(&queue);
      known_names.push_back(settings.universes.size() == 1 ? queue.name : full_name);
    }
  }
  if (matching_queues.size() == 1) return *matching_queues.front();
  throw std::runtime_error{fmt::format("{} queue is called {:?}; the config has: {}",
                                       matching_queues.empty() ? "no" : "more than one", name,
                                       fmt::join(known_names, ", "))};
}

ticket_file load_tickets(const std::string& path) {
  if (path == "-") return read_tickets(std::cin, "standard input");
  std::ifstream input{path, std::ios::binary};
  if (!input) throw std::system_error{errno, std::generic_category(), path + ": cannot open"};
  return read_tickets(input, path);
}

void run_match_command(const match_options& options) {
  std::ios::sync_with_stdio(false);
  const config settings =
      options.config_file ? load_config(*options.config_file) : make_example_config();
  const queue_rules rules = get_queue_by_name(settings, options.queue_name);
  const auto summary =
      write_matches(rules, load_tickets(options.ticket_path), options.explain, std::cout);
  if (!std::cout.flush()) throw std::runtime_error{"cannot write to standard output"};
  std::cerr << summary << '\n';
}

}  // namespace

void add_match_command(CLI::App& program) {
  const auto options = std::make_shared<match_options>();
  CLI::App& command =
      *program.add_subcommand("match", "Run a queue's matcher on a file of tickets");
  command
      .add_option("tickets", options->ticket_path,
                  "JSON Lines, one ticket per line; - reads standard input")
      ->type_name("FILE")
      ->required();
  command.add_option("--config", options->config_file, "Config file (default: example queues)")
      ->type_name("FILE");
  command.add_option("--queue", options->queue_name, "The queue whose rules apply")
      ->type_name("[UNIVERSE/]NAME")
      ->required();
  command.add_flag("--explain", options->explain,
                   "Also print why each remaining ticket is unmatched");
  command.footer(
      "A ticket:\n"
      R"(  {"id":"t1","waited_s":4.5,"players":[{"id":"1001","skill":1480}]})"
      "\nExample:\n  muster match --config muster.toml --queue ranked tickets.jsonl");
  command.callback([options] { run_match_command(*options); });
}

}  // namespace muster::cli
