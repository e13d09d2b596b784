#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <muster/app/cli/subcommands.hpp>
#include <muster/app/process/executable_path.hpp>

namespace muster::cli {
namespace {

[[noreturn]] void execute_bench(std::vector<std::string> arguments) {
  std::string path = get_sibling_executable("muster-bench");
  std::vector<char*> argv{path.data()};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  execv(path.c_str(), argv.data());
  throw std::system_error{errno, std::generic_category(), "cannot execute " + path};
}

}  // namespace

void add_bench_launcher(CLI::App& program) {
  CLI::App& command = *program.add_subcommand(
      "bench", "Run simulated players against the backend and check its invariants");
  command.set_help_flag();  // Removes the flag, so that `muster-bench` answers it.
  command.prefix_command();
  command.callback([&command] { execute_bench(command.remaining()); });
}

}  // namespace muster::cli
