#pragma once

#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace muster::cli {

/// Adds a subcommand, which runs in its CLI11 callback and reports failure by throwing.
/// `CLI::RuntimeError` only sets the exit code; any other exception is printed, and exits with 1.
using command_definition = void (*)(CLI::App& program);

/// Runs the one of `commands` that `arguments` names, and returns the exit code. `arguments`
/// excludes the executable's name. Usage errors never quote an argument that could be a secret.
int run_command_line(const std::vector<std::string>& arguments,
                     std::span<const command_definition> commands);

}  // namespace muster::cli
