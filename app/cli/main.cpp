#include <array>

#include <muster/app/cli/command_line.hpp>
#include <muster/app/cli/subcommands.hpp>

int main(int argc, char** argv) {
  using namespace muster::cli;
  return run_command_line(
      {argv + 1, argv + argc},
      std::array{add_init_command, add_check_command, add_serve_command, add_admin_commands,
                 add_keys_command, add_backup_command, add_bench_launcher, add_match_command});
}
