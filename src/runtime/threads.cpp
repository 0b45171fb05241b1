#include "runtime/threads.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

#include "number/bits.h"
#include "runtime/collector.h"
#include "runtime/error.h"
#include "runtime/quota.h"
#include "runtime/scoped_value.h"

namespace qt {
namespace {

using Clock = std::chrono::steady_clock;

// A factorization issues a loop every few microseconds, and waking a sleeping thread takes longer.
constexpr auto kSpinTime = std::chrono::microseconds(200);
constexpr auto kPollInterval = std::chrono::milliseconds(25);

struct Cancelled {};

class Loop {
 public:
  Loop(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body)
      : count_(count), grain_(grain), body_(body) {}

  void take_ranges() {
    for (int64_t begin = next_.fetch_add(grain_); begin < count_; begin = next_.fetch_add(grain_)) {
      check_interrupt();
      body_(begin, std::min(count_, begin + grain_));
    }
  }

  // A worker's error is copied. std::exception_ptr loses it in a process that has loaded both libc++ and libstdc++.
  void take_ranges_as_worker() {
    try {
      take_ranges();
    } catch (const Error& error) {
      if (!failed_.exchange(true)) failure_ = error;
    } catch (...) {  // It was cancelled, or the standard library could not allocate.
      failed_ = true;
    }
  }

  void cancel() { failed_ = true; }
  bool failed() const { return failed_; }
  void throw_failure() const {
    if (failure_) throw Error(*failure_);
    if (failed_) throw std::bad_alloc();
  }

 private:
  int64_t count_;
  int64_t grain_;
  FunctionRef<void(int64_t, int64_t)> body_;
  std::atomic<int64_t> next_{0};
  std::atomic<bool> failed_{false};
  std::optional<Error> failure_;
};

thread_local bool is_worker = false;
thread_local Loop* current_loop = nullptr;

class Pool {
 public:
  explicit Pool(int workers) {
    threads_.reserve(workers);
    try {
      for (int i = 0; i < workers; ++i) threads_.emplace_back([this] { serve(); });
    } catch (const std::exception&) {
      // Fewer threads give the same results.
    }
  }

  ~Pool() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  void run(Loop& loop) {
    const ScopedValue<Loop*> inside(current_loop, &loop);
    loop_ = &loop;
    announce();
    try {
      loop.take_ranges();
      wait_for_workers(check_interrupt);
    } catch (const Cancelled&) {
      wait_for_workers([] {});
    } catch (...) {
      loop.cancel();
      wait_for_workers([] {});
      throw;
    }
    loop.throw_failure();
  }

 private:
  // A worker counts itself busy before it reads loop_, so none can still join after this wait.
  void wait_for_workers(void (*meanwhile)()) {
    loop_ = nullptr;
    while (busy_ > 0) {
      std::this_thread::yield();
      meanwhile();
    }
  }

  void announce() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      ++generation_;
    }
    wake_.notify_all();
  }

  void serve() {
    is_worker = true;
    for (uint64_t seen = 0; !stopping_;) {
      const auto deadline = Clock::now() + kSpinTime;
      while (generation_ == seen && Clock::now() < deadline) std::this_thread::yield();
      if (generation_ == seen) {
        std::unique_lock<std::mutex> lock(mutex_);
        wake_.wait(lock, [&] { return generation_ != seen; });
      }
      seen = generation_;
      ++busy_;
      current_loop = loop_;
      if (current_loop != nullptr) current_loop->take_ranges_as_worker();
      --busy_;
    }
  }

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<Loop*> loop_{nullptr};
  std::atomic<uint64_t> generation_{0};
  std::atomic<int> busy_{0};
  std::atomic<bool> stopping_{false};
};

// CRAN lets a check use two cores.
bool is_cran_check() {
  const char* setting = std::getenv("_R_CHECK_LIMIT_CORES_");
  const std::string_view value = setting != nullptr ? setting : "";
  return !value.empty() && value != "false" && value != "FALSE" && value != "False";
}

int default_thread_count() {
  int64_t count = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
  count = std::min(count, read_quota().cores);
  if (is_cran_check()) count = std::min<int64_t>(count, 2);
  for (const char* name : {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT"}) {
    const char* setting = std::getenv(name);
    const int64_t limit = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    if (limit > 0) count = std::min(count, limit);
  }
  return static_cast<int>(std::clamp<int64_t>(count, 1, kMaxThreads));
}

// A plain pointer: joining threads from a static destructor deadlocks on Windows, and a forked
// child must abandon a pool whose threads it does not have.
Pool* pool = nullptr;
int wanted_threads = default_thread_count();
void (*interrupt_poll)() = nullptr;
Clock::time_point next_poll;
uint64_t identity = 0;

#ifndef _WIN32
uint64_t forks = 0;
[[maybe_unused]] const int fork_handlers = pthread_atfork([] { ++forks; }, nullptr,
                                                          [] {
                                                            constexpr uint64_t odd_mixer = 0x9e3779b97f4a7c15;
                                                            pool = nullptr;
                                                            identity = (identity + forks) * odd_mixer;
                                                            forks = 0;
                                                          });
#endif

}  // namespace

int thread_count() { return current_loop != nullptr ? 1 : wanted_threads; }

void set_thread_count(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    fail(Fault::argument, "the number of threads must be from 1 to ", kMaxThreads, ", not ", count, ".");
  }
  if (count != wanted_threads) stop_threads();
  wanted_threads = static_cast<int>(count);
}

void stop_threads() {
  if (current_loop == nullptr) delete std::exchange(pool, nullptr);
}

void parallel_for(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  Loop loop(count, grain, body);
  if (thread_count() == 1) return loop.take_ranges();
  if (pool == nullptr) pool = new Pool(wanted_threads - 1);
  pool->run(loop);
}

void set_interrupt_poll(void (*poll)()) { interrupt_poll = poll; }

void check_interrupt() {
  if (current_loop != nullptr && current_loop->failed()) throw Cancelled{};
  if (is_worker || interrupt_poll == nullptr) return;
  collect_for_workers();
  const auto now = Clock::now();
  if (now < next_poll) return;
  next_poll = now + kPollInterval;
  interrupt_poll();
}

uint64_t fork_identity() { return identity; }

}  // namespace qt
