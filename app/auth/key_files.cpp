#include <muster/app/auth/key_files.hpp>

#include <algorithm>
#include <format>
#include <stdexcept>

#include <boost/algorithm/string/trim.hpp>
#include <spdlog/spdlog.h>

#include <muster/app/process/files.hpp>

namespace muster {
namespace {

constexpr std::size_t max_key_file_bytes = 4'096;
constexpr std::size_t max_universe_name_length = 64;

// No upper case: on a case-insensitive file system, `Main` and `main` would share a key file.
constexpr std::string_view universe_name_characters = "abcdefghijklmnopqrstuvwxyz0123456789-_";

key_kind get_initial_key_kind(const universe_id& universe) {
  return universe.empty() ? key_kind::admin : key_kind::game;
}

[[noreturn]] void throw_key_file_error(const std::filesystem::path& file, std::string_view reason) {
  throw std::runtime_error{
      std::format("{}: {}; correct the file, or delete it", file.string(), reason)};
}

/// The marker file records that a store has imported the key in `file`. Only that store knows
/// whether the key was later revoked.
std::filesystem::path get_used_marker_path(const std::filesystem::path& file, const key_id& key) {
  return file.parent_path() / (key.text + ".used");
}

bool has_key(key_store& store, const key_id& key) {
  return std::ranges::contains(store.list_keys(), key, &key_record::id);
}

void import_key_file(key_store& store, const std::vector<key_record>& stored_keys,
                     const std::filesystem::path& file, const universe_id& universe) {
  const key_kind kind = get_initial_key_kind(universe);
  const auto belongs_to_universe = [&](const auto& key) {
    return key.kind == kind && key.universe == universe;
  };
  if (std::ranges::any_of(stored_keys, belongs_to_universe)) return;
  create_private_directory(file.parent_path());
  const bool is_generated = !std::filesystem::exists(file);
  if (is_generated) create_private_file(file, generate_key() + '\n');

  key_record key = make_key_record(read_key_file(file), kind, universe);
  key.is_initial = true;
  // Query the store again, since a node that shares the directory may just have created the marker.
  if (const auto marker_path = get_used_marker_path(file, key.id);
      std::filesystem::exists(marker_path) && !has_key(store, key.id))
    throw std::runtime_error{
        std::format("{}: another store has used this key, and may have revoked it. Check --store; "
                    "or delete the file for a new key, or delete {} to activate this key",
                    file.string(), marker_path.string())};
  if (store.add_key(key) || !is_generated) return;
  // Another node stored an initial key first, possibly from this same file.
  if (!has_key(store, key.id)) std::filesystem::remove(file);
}

void check_key_file(const std::vector<key_record>& stored_keys, const std::filesystem::path& file,
                    const universe_id& universe) {
  const key_id id = make_key_record(read_key_file(file), get_initial_key_kind(universe)).id;
  const auto key = std::ranges::find(stored_keys, id, &key_record::id);
  if (key != stored_keys.end() && key->universe != universe)
    throw_key_file_error(
        file,
        std::format("{} has the same key, and each needs its own",
                    key->universe.empty() ? "an operator"
                                          : std::format("the universe {:?}", key->universe.text)));
  if (key != stored_keys.end() && !std::filesystem::exists(get_used_marker_path(file, key->id)))
    create_private_file(get_used_marker_path(file, key->id), {});
  if (key == stored_keys.end() || key->is_expired())
    spdlog::warn("the key in {} is not active; see `muster keys list`", file.string());
  else if (universe.empty())
    spdlog::info("the operator key is in {}", file.string());
  else
    spdlog::info("the key of universe {} is in {}", universe.text, file.string());
}

}  // namespace

std::optional<std::string> validate_universe_name(const universe_id& universe) {
  const std::string& name = universe.text;
  if (name == to_string(key_kind::admin))
    return std::format("{:?} cannot name a universe: the operator's key file has that name", name);
  if (!name.empty() && name.size() <= max_universe_name_length && !name.starts_with('-') &&
      name.find_first_not_of(universe_name_characters) == std::string::npos)
    return std::nullopt;
  return std::format(
      "{:?} cannot name a universe: use 1 to {} of a-z, 0-9, _ and -, and no - at the start", name,
      max_universe_name_length);
}

std::filesystem::path get_key_file_path(const std::filesystem::path& data_directory,
                                        const universe_id& universe) {
  if (universe.empty()) return data_directory / "keys" / "operator.key";
  if (const auto reason = validate_universe_name(universe)) throw std::runtime_error{*reason};
  return data_directory / "keys" / (universe.text + ".key");
}

std::string read_key_file(const std::filesystem::path& file) {
  require_private_file(file);
  std::string key = boost::algorithm::trim_copy(read_small_file(file, max_key_file_bytes));
  if (const auto reason = validate_key(key)) throw_key_file_error(file, *reason);
  return key;
}

void issue_initial_keys(key_store& store, const std::filesystem::path& data_directory,
                        const std::vector<universe_id>& universes) {
  std::vector<key_record> stored_keys = store.list_keys();
  for (const universe_id& universe : universes)
    import_key_file(store, stored_keys, get_key_file_path(data_directory, universe), universe);

  stored_keys = store.list_keys();
  for (const universe_id& universe : universes) {
    const auto file = get_key_file_path(data_directory, universe);
    if (std::filesystem::exists(file)) check_key_file(stored_keys, file, universe);
  }
}

}  // namespace muster
