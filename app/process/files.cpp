#include <muster/app/process/files.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace muster {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const fs::path& path, const char* action) {
  const int error_number = errno;
  throw std::system_error{error_number, std::generic_category(),
                          path.string() + ": cannot " + action};
}

file_descriptor open_for_reading(const fs::path& path) {
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path};
}

file_descriptor open_private_directory(const fs::path& directory) {
  create_private_directory(directory);
  return open_for_reading(directory);
}

void sync_path(const fs::path& path) {
  if (::fsync(open_for_reading(path).get_fd()) != 0) throw_errno(path, "sync");
}

/// A new directory entry survives a power failure only after its parent directory is synced.
void sync_parent_directory(const fs::path& path) {
  sync_path(fs::canonical(path).parent_path());
}

void write_durably(const file_descriptor& output, std::string_view content, const fs::path& file) {
  while (!content.empty()) {
    const ssize_t bytes_written = ::write(output.get_fd(), content.data(), content.size());
    if (bytes_written < 0) throw_errno(file, "write");
    content.remove_prefix(static_cast<std::size_t>(bytes_written));
  }
  if (::fsync(output.get_fd()) != 0) throw_errno(file, "sync");
}

void create_single_directory(const fs::path& directory) {
  std::error_code ignored_error;
  if (fs::is_directory(directory, ignored_error)) return;
  if (::mkdir(directory.c_str(), S_IRWXU) == 0) return sync_parent_directory(directory);
  if (errno != EEXIST) throw_errno(directory, "create the directory");
  if (!fs::is_directory(directory))
    throw std::runtime_error{directory.string() + ": is not a directory"};
}

}  // namespace

void create_private_directory(const fs::path& directory) {
  fs::path prefix;
  for (const fs::path& component : directory) create_single_directory(prefix /= component);
}

void create_private_file(const fs::path& file, std::string_view content) {
  std::string temporary_path = file.string() + ".XXXXXX";
  const file_descriptor output{::mkostemp(temporary_path.data(), O_CLOEXEC), file};
  try {
    write_durably(output, content, file);
    // Unlike `rename`, `link` never replaces an existing file.
    if (::link(temporary_path.c_str(), file.c_str()) != 0 && errno != EEXIST)
      throw_errno(file, "create");
  } catch (const std::system_error&) {
    ::unlink(temporary_path.c_str());
    throw;
  }
  fs::remove(temporary_path);
  sync_parent_directory(file);
}

void create_directory_atomically(const fs::path& directory,
                                 const std::function<void(const fs::path&)>& write_files) {
  const fs::path target = directory.has_filename() ? directory : directory.parent_path();
  if (struct stat status{}; ::lstat(target.c_str(), &status) == 0)
    throw std::runtime_error{target.string() + ": already exists; name a new directory"};
  std::string staging_path = target.string() + ".incomplete-XXXXXX";
  if (::mkdtemp(staging_path.data()) == nullptr) throw_errno(target, "create the directory");
  try {
    write_files(staging_path);
    for (const fs::path& file : fs::directory_iterator{staging_path}) sync_path(file);
    sync_path(staging_path);
    // `rename` cannot replace a file or a non-empty directory, so a race overwrites no data.
    if (std::rename(staging_path.c_str(), target.c_str()) != 0)
      throw_errno(target, "create the directory");
  } catch (const std::exception&) {
    std::error_code ignored_error;
    fs::remove_all(staging_path, ignored_error);
    throw;
  }
  sync_parent_directory(target);
}

void require_private_file(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) throw_errno(file, "open");
  if (!S_ISREG(status.st_mode)) throw std::runtime_error{file.string() + ": is not a file"};
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw std::runtime_error{file.string() +
                             ": holds secrets but is open to other users; `chmod 600` it"};
}

std::string read_small_file(const fs::path& file, std::size_t max_bytes) {
  const file_descriptor input = open_for_reading(file);
  std::string content(max_bytes + 1, '\0');
  std::size_t size = 0;
  while (size < content.size()) {
    const ssize_t bytes_read = ::read(input.get_fd(), &content[size], content.size() - size);
    if (bytes_read < 0) throw_errno(file, "read");
    if (bytes_read == 0) return content.substr(0, size);
    size += static_cast<std::size_t>(bytes_read);
  }
  throw std::runtime_error{
      std::format("{}: is larger than the limit of {} bytes", file.string(), max_bytes)};
}

file_descriptor::file_descriptor(int fd, const fs::path& path) : fd_{fd} {
  if (fd < 0) throw_errno(path, "open");
}

file_descriptor::~file_descriptor() {
  ::close(fd_);
}

directory_lock::directory_lock(const fs::path& directory)
    : directory_{open_private_directory(directory)} {
  if (::flock(directory_.get_fd(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) throw_errno(directory, "lock");
  throw std::runtime_error{directory.string() +
                           ": is in use by another Muster process; stop that one, or give this "
                           "one its own data directory"};
}

}  // namespace muster
