#pragma once

namespace CLI {
class App;
}

namespace muster::cli {

/// The `command_definition` of `muster bench`.
void add_bench_command(CLI::App& program);

}  // namespace muster::cli
