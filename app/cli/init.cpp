#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <print>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <CLI/CLI.hpp>

#include <muster/app/cli/starter_files.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/process/files.hpp>

namespace muster::cli {
namespace {

/// The connector modules that an earlier release shipped and this one does not. Any other unknown
/// file in the connector's directory is the user's.
constexpr auto obsolete_module_files =
    std::to_array<std::string_view>({"Check.luau", "Ledger.luau", "Live.luau", "Options.luau",
                                     "Progress.luau", "Proposals.luau", "Studio.luau"});

struct init_options {
  std::filesystem::path output_directory = ".";
  bool update_connector = false;
};

enum class file_state { missing, identical, different };

file_state compare_with_disk(const std::filesystem::path& path, const std::string& expected_text) {
  if (!exists(symlink_status(path))) return file_state::missing;
  const bool is_identical = is_regular_file(path) && file_size(path) == expected_text.size() &&
                            read_small_file(path, expected_text.size()) == expected_text;
  return is_identical ? file_state::identical : file_state::different;
}

void write_starter_file(const std::filesystem::path& path, const std::string& text) {
  create_directories(path.parent_path());
  // Writing through a symbolic link would modify a file outside the output directory.
  if (is_symlink(path)) remove(path);
  std::ofstream output{path, std::ios::binary};
  if (!output.write(text.data(), std::ssize(text)).flush())
    throw std::system_error{errno, std::generic_category(), path.string() + ": cannot write"};
}

/// Throws if an existing connector file differs from this version's. Writing only the missing files
/// would mix modules of two connector versions.
void require_matching_connector(const std::filesystem::path& output_directory,
                                const std::vector<starter_file>& files) {
  for (const starter_file& file : files) {
    const std::filesystem::path path = output_directory / file.path;
    if (file.is_connector() && compare_with_disk(path, file.text) == file_state::different)
      throw std::runtime_error{path.string() +
                               ": differs from this version's connector, so nothing was written; "
                               "--update replaces the connector"};
  }
}

/// Removes each of `obsolete_module_files` that is a regular file. Never follows or removes a
/// symbolic link, which no release wrote and whose target may belong to another project.
void remove_obsolete_modules(const std::filesystem::path& output_directory) {
  const std::filesystem::path module_directory = output_directory / connector_directory;
  if (is_symlink(module_directory)) return;
  for (const std::string_view file_name : obsolete_module_files) {
    const std::filesystem::path path = module_directory / file_name;
    if (is_regular_file(symlink_status(path)) && remove(path))
      std::println("removed {}", path.string());
  }
}

void write_starter_project(const init_options& options) {
  const std::vector<starter_file> files = get_starter_files();
  if (!options.update_connector) require_matching_connector(options.output_directory, files);

  int written_count = 0;
  for (const starter_file& file : files) {
    const std::filesystem::path path = options.output_directory / file.path;
    const file_state state = compare_with_disk(path, file.text);
    if (state == file_state::identical) continue;
    if (state == file_state::different && !file.is_connector()) {
      std::println("kept your {}", path.string());
      continue;
    }
    write_starter_file(path, file.text);
    ++written_count;
    if (state == file_state::different) std::println("replaced {}", path.string());
  }
  // After the writes, so that a failed update does not remove modules that old ones still require.
  if (options.update_connector) remove_obsolete_modules(options.output_directory);

  std::println("wrote {} of {} files in {}", written_count, files.size(),
               options.output_directory.string());
  if (options.update_connector) return;
  std::print(
      "\nNext, in that directory:\n"
      "  1. muster serve --config muster.toml\n"
      "  2. In Studio, put Muster.rbxmx and Starter.rbxmx in ServerScriptService, or run "
      "rojo serve.\n"
      "  3. Allow HTTP requests, and add the local secret muster_key with the text of\n"
      "     muster-data/keys/default.key.\n"
      "  4. Test with two players.\n");
}

}  // namespace

void add_init_command(CLI::App& program) {
  const auto options = std::make_shared<init_options>();
  CLI::App& command =
      *program.add_subcommand("init", "Write a starter config, the Roblox connector and examples");
  command
      .add_option("directory", options->output_directory,
                  "Output directory; existing user files are kept")
      ->type_name("DIR")
      ->default_str(".");
  command.add_flag("--update", options->update_connector,
                   "Replace the connector, even if it was edited");
  command.footer(
      "--update also removes the modules in Muster/ that only earlier releases shipped.\n"
      "Example:\n  muster init my-game");
  command.callback([options] { write_starter_project(*options); });
}

}  // namespace muster::cli
