#pragma once

// File helpers for the data directory. It holds API keys and reserved server ids, so only the
// owning user may access its files. All functions throw a `std::runtime_error` that names the path
// and the cause.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace muster {

/// Creates `directory` and any missing parents with mode 0700. Existing directories are unchanged.
void create_private_directory(const std::filesystem::path& directory);

/// Creates `file` with mode 0600, unless it exists. Atomic: after a crash the file is complete or
/// absent.
void create_private_file(const std::filesystem::path& file, std::string_view content);

/// Creates `directory` with mode 0700 and the files that `write_files` writes to the staging
/// directory that it receives. After a crash, `directory` is complete or absent. Throws if it
/// exists.
void create_directory_atomically(
    const std::filesystem::path& directory,
    const std::function<void(const std::filesystem::path&)>& write_files);

/// Throws unless `file` is a regular file that other users cannot access.
void require_private_file(const std::filesystem::path& file);

std::string read_small_file(const std::filesystem::path& file, std::size_t max_bytes);

/// Owns an open file descriptor.
class file_descriptor {
 public:
  /// Takes ownership of `fd`, which `open` or a similar call has just returned for `path`. Throws
  /// from `errno` if `fd` is negative.
  file_descriptor(int fd, const std::filesystem::path& path);
  ~file_descriptor();
  file_descriptor(const file_descriptor&) = delete;
  file_descriptor& operator=(const file_descriptor&) = delete;

  [[nodiscard]] int get_fd() const { return fd_; }

 private:
  int fd_;
};

/// Creates a private directory and holds an exclusive `flock` on it. The kernel releases the lock
/// when the process exits, so a crash leaves no stale lock.
class directory_lock {
 public:
  explicit directory_lock(const std::filesystem::path& directory);

 private:
  file_descriptor directory_;
};

}  // namespace muster
