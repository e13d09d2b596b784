#include <muster/app/cli/command_line.hpp>

#include <algorithm>
#include <exception>
#include <format>
#include <functional>
#include <iostream>
#include <ranges>
#include <stdexcept>
#include <string_view>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include <muster/app/process/log.hpp>

namespace muster::cli {
namespace {

/// Every API key is longer than this, and no option name is.
constexpr std::size_t max_printable_argument_length = 24;

/// An unexpected argument could be a secret such as a password, so the message quotes it only if it
/// is an option name, and otherwise gives its position.
std::string describe_unexpected_argument(const std::vector<std::string>& arguments,
                                         const std::string& unexpected_argument) {
  const std::string name = unexpected_argument.substr(0, unexpected_argument.find('='));
  if (name.starts_with("--") && name.size() <= max_printable_argument_length)
    return "Unknown option " + name + " for this command";
  // CLI11 splits `-abc` into flags and returns only the unparsed rest, which is not in `arguments`.
  const auto it = std::ranges::find(arguments, unexpected_argument);
  if (it == arguments.end()) return "An argument was not expected";
  return std::format("Argument {} was not expected", it - arguments.begin() + 1);
}

/// Returns the value of `--name=value`, or the whole of any other argument.
std::string_view get_argument_value(std::string_view argument) {
  return argument.starts_with("--") ? argument.substr(argument.find('=') + 1) : argument;
}

/// Throws if a database URL is passed to anything but `--store`. Treated as a file name or an
/// address, the URL would expose its password in error messages and the log.
void reject_misplaced_store_url(const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view value = get_argument_value(arguments[i]);
    if (!value.starts_with("postgres://") && !value.starts_with("postgresql://")) continue;
    if (arguments[i].starts_with("--store=") || (i > 0 && arguments[i - 1] == "--store")) continue;
    throw std::runtime_error{
        std::format("argument {} is a database URL, which only --store accepts", i + 1)};
  }
}

/// CLI11's error `message` quotes the rejected value, which could be an API key or a URL passed to
/// the wrong option.
std::string redact_secrets(std::string message, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const std::string_view value = get_argument_value(argument);
    if (value.size() > max_printable_argument_length || value.contains("://"))
      boost::ireplace_all(message, value, "...");
  }
  return message;
}

std::string format_usage_error(const std::vector<std::string>& arguments, const CLI::App* program,
                               const CLI::Error& error) {
  const std::vector<std::string> unexpected_arguments = program->remaining(true);
  const std::string cause =
      unexpected_arguments.empty()
          ? redact_secrets(error.what(), arguments)
          : describe_unexpected_argument(arguments, unexpected_arguments.front());
  return cause + "\nRun with --help for more information.\n";
}

int parse_and_run(const std::vector<std::string>& arguments,
                  std::span<const command_definition> commands) {
  set_up_log();  // Logs go to standard error; scripts parse standard output.
  reject_misplaced_store_url(arguments);

  CLI::App program{"Muster matches Roblox players and teleports each match to one server.",
                   "muster"};
  program.set_version_flag("--version", "muster " MUSTER_VERSION);
  program.footer("Example:\n  muster serve --listen 127.0.0.1:6878 --data muster-data");
  program.require_subcommand(1);
  program.failure_message(std::bind_front(format_usage_error, arguments));
  for (const command_definition add_command : commands) add_command(program);

  try {
    // CLI11 takes a vector of arguments in reverse order.
    program.parse(arguments | std::views::reverse | std::ranges::to<std::vector>());
  } catch (const CLI::ParseError& error) {
    return program.exit(error);
  }
  return 0;
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments,
                     std::span<const command_definition> commands) {
  try {
    return parse_and_run(arguments, commands);
  } catch (const std::exception& error) {
    // Unlike `std::println`, this does not throw if standard error is closed.
    std::cerr << "muster: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace muster::cli
