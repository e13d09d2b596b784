// `muster-bench`, the executable behind `muster bench`.

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include <muster/app/cli/command_line.hpp>
#include <muster/app/config/environment.hpp>
#include <muster/bench/cli/bench_command.hpp>

int main(int argc, char** argv) {
  // The bench starts backend processes, which must not inherit the shell's keys or join its
  // cluster.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  for (const auto& variable : muster::read_secret_variables()) unsetenv(variable.first.c_str());

  // Parsed as a subcommand, so that help and usage errors describe the command that the user typed.
  std::vector<std::string> arguments{"bench"};
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  return muster::cli::run_command_line(arguments, std::array{muster::cli::add_bench_command});
}
