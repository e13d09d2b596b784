#include <muster/bench/load_test/child_process.hpp>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <fstream>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace muster::bench {
namespace {

// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void exec_child(char* const* argv, const char* log_file, pid_t parent_pid) {
  sigset_t empty_set;
  sigemptyset(&empty_set);
  pthread_sigmask(SIG_SETMASK, &empty_set, nullptr);
  // The parent may have died before `PR_SET_PDEATHSIG` took effect.
  const bool dies_with_parent = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent_pid;
  setpgid(0, 0);                 // Ctrl-C must reach only the bench, which stops its children.
  closefrom(STDERR_FILENO + 1);  // The child must not keep the bench's sockets open.
  const int log_descriptor = open(log_file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (dies_with_parent && dup2(log_descriptor, STDOUT_FILENO) >= 0 &&
      dup2(log_descriptor, STDERR_FILENO) >= 0)
    execv(argv[0], argv);
  _exit(127);
}

}  // namespace

child_process::child_process(std::vector<std::string> arguments,
                             const std::filesystem::path& log_file) {
  std::vector<char*> argv(arguments.size() + 1);
  for (std::size_t index = 0; index < arguments.size(); ++index)
    argv[index] = arguments[index].data();
  const pid_t parent_pid = getpid();
  pid_ = fork();
  if (pid_ < 0)
    throw std::system_error(errno, std::system_category(), "cannot start " + arguments[0]);
  if (pid_ == 0) exec_child(argv.data(), log_file.c_str(), parent_pid);
}

child_process::~child_process() {
  if (exit_status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> child_process::poll_exit_status() {
  int status = 0;
  rusage usage{};
  if (!exit_status_ && wait4(pid_, &status, WNOHANG, &usage) == pid_) {
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    peak_memory_bytes_ = static_cast<std::size_t>(usage.ru_maxrss) * 1'024;
  }
  is_reaped_ = exit_status_.has_value();
  return exit_status_;
}

bool child_process::is_stopped() const {
  siginfo_t state_change{};
  return waitid(P_PID, pid_, &state_change, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
         state_change.si_pid == pid_;
}

void child_process::send_signal(int signal_number) const {
  if (!is_reaped_) kill(pid_, signal_number);
}

duration child_process::get_cpu_time() const {
  clockid_t clock{};
  timespec usage{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &usage) != 0)
    throw std::runtime_error("cannot read the CPU time of process " + std::to_string(pid_));
  return std::chrono::seconds{usage.tv_sec} +
         std::chrono::duration_cast<duration>(std::chrono::nanoseconds{usage.tv_nsec});
}

std::vector<duration> child_process::get_thread_cpu_times() const {
  std::vector<duration> times;
  const std::string task_directory = "/proc/" + std::to_string(pid_) + "/task";
  for (const auto& thread : std::filesystem::directory_iterator(task_directory))
    if (std::int64_t nanoseconds = 0; std::ifstream(thread.path() / "schedstat") >> nanoseconds)
      times.push_back(std::chrono::floor<duration>(std::chrono::nanoseconds{nanoseconds}));
  std::ranges::sort(times, std::greater{});
  return times;
}

std::size_t child_process::get_memory_bytes() const {
  // `smaps_rollup` is exact, whereas the kernel updates the counters in `status` in batches.
  const std::string path = "/proc/" + std::to_string(pid_) + "/smaps_rollup";
  std::ifstream file(path);
  std::size_t kibibytes = 0;
  for (std::string token; file >> token;)
    if (token == "Anonymous:" && file >> kibibytes) return kibibytes * 1'024;
  throw std::runtime_error("cannot read " + path);
}

}  // namespace muster::bench
