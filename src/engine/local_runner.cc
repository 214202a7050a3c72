#include "engine/local_runner.h"

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include <boost/scope/defer.hpp>

#include "base/text.h"
#include "engine/folder_lock.h"
#include "engine/job.h"

namespace millrace {
namespace {

using Role = Job::Role;

}  // namespace

class LocalRunner::Threads {
 public:
  Threads(const Graph& graph, const JobOptions& options)
      : lock_(lock_folder(options.state_folder)),
        workers_(options.threads),
        job_(graph, options,
             {.disk = &local_disk(),
              .clock = system_time,
              .budget = Budget(options),
              .restore = std::launch::async}) {}

  JobStatus run() {
    const boost::scope::defer_guard leave([this] { tell([this](Job&) { has_left_ = true; }); });
    tell([this](Job& job) {
      job.start();
      loaded_ = true;
    });
    {
      std::vector<std::jthread> threads;
      threads.emplace_back([this] { serve(Role::commit, 0); });
      threads.emplace_back([this] { serve(Role::checkpoint, 0); });
      for (int worker = 1; worker < workers_; ++worker) {
        threads.emplace_back([this, worker] { serve(Role::work, worker); });
      }
      serve(Role::work, 0);
    }
    if (failure_) std::rethrow_exception(failure_);
    return status();
  }

  void tell(const std::function<void(Job&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(job_);
    wake_all();
  }

  JobStatus status() {
    const std::scoped_lock lock(mutex_);
    return job_.status();
  }

  void inspect(std::string_view step, const StateVisitor& visit) {
    std::unique_lock lock(mutex_);
    if (!std::exchange(loaded_, true)) job_.load();
    job_.pause(true);
    signal(Role::work).wait(lock, [&] { return failure_ || job_.quiet(); });
    if (failure_) std::rethrow_exception(failure_);
    // Holding the lock is enough to keep the job still.
    job_.pause(false);
    job_.inspect(step, visit);
  }

  void retry(Retry letters) {
    std::unique_lock lock(mutex_);
    job_.retry(std::move(letters));
    wait_until(lock, [&] { return !job_.retry_is_waiting(); });
  }

  void flush() {
    std::unique_lock lock(mutex_);
    wait_until(lock, [&] { return job_.is_open(); });
    const Epoch epoch = job_.cover_rounds();
    wait_until(lock, [&] { return job_.committed() >= epoch; });
  }

 private:
  void wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& condition) {
    wake_all();
    signal(Role::work).wait(lock, [&] { return has_left_ || condition(); });
    if (condition()) return;
    throw JobError(
        "the job ended in the middle of the retry. Nothing is lost or doubled: give the same "
        "command again.");
  }

  std::condition_variable& signal(Role role) { return signals_[std::to_underlying(role)]; }

  void wake_all() {
    for (std::condition_variable& signal : signals_) signal.notify_all();
  }

  void serve(Role role, int worker) {
    std::unique_lock lock(mutex_);
    try {
      while (!job_.over() && !failure_) step(role, worker, lock);
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
    wake_all();
  }

  void step(Role role, int worker, std::unique_lock<std::mutex>& lock) {
    const auto task = job_.take(role, [](std::size_t) { return 0; });
    if (!task) {
      constexpr Duration kLongestWait = std::chrono::milliseconds(50);
      const Duration wait = job_.wake_time(role) - system_time();
      signal(role).wait_for(lock, std::clamp(wait, Duration{500}, kLongestWait));
      return;
    }
    lock.unlock();
    task->run(worker);
    lock.lock();
    task->finish();
    signal(Role::work).notify_all();
    for (const Role other : {Role::checkpoint, Role::commit}) {
      if (job_.wants(other)) signal(other).notify_one();
    }
  }

  FileLock lock_;
  int workers_;
  std::mutex mutex_;
  std::array<std::condition_variable, 3> signals_;
  Job job_;
  bool loaded_ = false;
  /// run() has returned or thrown.
  bool has_left_ = false;
  std::exception_ptr failure_;
};

LocalRunner::LocalRunner(const Graph& graph, const JobOptions& options)
    : threads_(std::make_unique<Threads>(graph, options)) {}

LocalRunner::~LocalRunner() = default;

JobStatus LocalRunner::run() { return threads_->run(); }
void LocalRunner::stop() { threads_->tell(&Job::stop); }
void LocalRunner::drain() { threads_->tell(&Job::drain); }
void LocalRunner::retry(Retry letters) { threads_->retry(std::move(letters)); }
void LocalRunner::flush() { threads_->flush(); }
JobStatus LocalRunner::status() const { return threads_->status(); }

void LocalRunner::watch_letters(LetterWatcher watcher) {
  threads_->tell([&](Job& job) { job.watch_letters(std::move(watcher)); });
}

void LocalRunner::inspect(std::string_view step, const StateVisitor& visit) {
  threads_->inspect(step, visit);
}

}  // namespace millrace
