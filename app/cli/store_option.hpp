#pragma once

#include <optional>
#include <string>

#include <CLI/CLI.hpp>

#include <muster/app/config/environment.hpp>

namespace muster::cli {

/// Adds `--store` to `command`. Its default comes from the environment: see `store_url_variable`.
inline CLI::Option* add_store_option(CLI::App& command, std::optional<std::string>& url,
                                     const std::string& description) {
  return command.add_option("--store", url, description)
      ->type_name("postgres://...")
      ->envname(store_url_variable);
}

}  // namespace muster::cli
