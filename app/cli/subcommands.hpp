#pragma once

// The subcommands of `muster`. Each is a `command_definition`.

namespace CLI {
class App;
}

namespace muster::cli {

void add_init_command(CLI::App& program);
void add_check_command(CLI::App& program);
void add_serve_command(CLI::App& program);
void add_keys_command(CLI::App& program);
void add_backup_command(CLI::App& program);
void add_match_command(CLI::App& program);

/// Adds `pause`, `resume`, `drain`, `undrain` and `reload`, which call a running backend.
void add_admin_commands(CLI::App& program);

/// Adds `bench`, which replaces the process with `muster-bench` and passes on all its arguments.
void add_bench_launcher(CLI::App& program);

}  // namespace muster::cli
