#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "io/kafka/client.h"

namespace millrace::kafka {

/// Does a consumer's slow errands on a thread of its own. It keeps asking where each partition
/// ends, which also finds new partitions and outages, and tells the group how far the job has got.
class Surveyor {
 public:
  struct Survey {
    /// For each partition, the offset after its last stable record. Empty until first known.
    std::vector<std::int64_t> ends;
    /// Why `ends` is out of date, if it is.
    std::string outage;
  };

  Surveyor(Client& client, std::string topic);

  /// Throws any lasting fault.
  Survey latest();
  /// The offsets are only for lag monitors, so nothing waits for this or fails with it.
  void commit(std::map<int, std::int64_t> offsets);

 private:
  void run(const std::stop_token& stop);
  Survey survey();
  void send_offsets();

  Client& client_;
  std::string topic_;
  std::mutex mutex_;
  Survey survey_;
  std::exception_ptr fault_;
  std::map<int, std::int64_t> unsent_;
  std::jthread thread_;
};

}  // namespace millrace::kafka
