#include <filesystem>
#include <format>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include <CLI/CLI.hpp>

#include <muster/app/cli/store_option.hpp>
#include <muster/app/cli/subcommands.hpp>
#include <muster/app/server.hpp>
#include <muster/app/store/sqlite/sqlite_backup.hpp>
#include <muster/app/store/sqlite/sqlite_keys.hpp>

namespace muster::cli {
namespace {

constexpr std::string_view pg_dump_command =
    "`pg_dump --schema muster --format custom --file muster.dump URL`";

struct backup_options {
  std::filesystem::path output_directory;
  std::filesystem::path data_directory = server_options{}.data_directory;
  std::optional<std::string> store_url;
};

void run_backup(const backup_options& options) {
  if (options.output_directory.empty()) throw std::runtime_error{"OUTPUT must not be empty"};
  if (options.store_url)
    throw std::runtime_error{
        std::format("--store or {} selects PostgreSQL, and this command copies only SQLite; use {}",
                    store_url_variable, pg_dump_command)};
  if (!std::filesystem::exists(get_key_database_path(options.data_directory)))
    throw std::runtime_error{
        std::format("{}: has no SQLite store; pass the --data that `muster serve` uses, or for "
                    "PostgreSQL use {}",
                    options.data_directory.string(), pg_dump_command)};
  create_sqlite_backup(options.data_directory, options.output_directory);
  std::cerr << std::format("Backed up {} to {}.\n", options.data_directory.string(),
                           options.output_directory.string());
}

}  // namespace

void add_backup_command(CLI::App& program) {
  const auto options = std::make_shared<backup_options>();
  CLI::App& command =
      *program.add_subcommand("backup", "Copy the SQLite store, even while it is in use");
  command.add_option("OUTPUT", options->output_directory, "The directory to create")
      ->type_name("DIR")
      ->required();
  command.add_option("--data", options->data_directory, "The backend's data directory")
      ->type_name("DIR")
      ->default_str(options->data_directory.string());
  // Hidden: it exists so that a cluster's operator is directed to `pg_dump`.
  add_store_option(command, options->store_url, "")->group("");
  command.footer("Example:\n  muster backup /var/backups/muster-monday --data /var/lib/muster");
  command.callback([options] { run_backup(*options); });
}

}  // namespace muster::cli
