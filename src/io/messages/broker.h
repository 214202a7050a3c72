#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/sink.h"
#include "graph/source.h"
#include "io/messages/messages.h"

namespace millrace {

/// What a broker's connector gives a source. It is a Source in all but knowing nothing of rows.
class Inlet {
 public:
  virtual ~Inlet() = default;

  /// Whether `Messages::source` can be this. Safe on any thread.
  virtual bool reads(const std::string& /*source*/) const { return true; }
  /// See TransientSource.
  virtual bool takes_from_others() const { return false; }

  virtual void open(const SourceContext& context) = 0;
  virtual Backlog poll() = 0;
  /// About `chunk_bytes` of a ready partition's messages, or none.
  virtual Messages read(PartitionId partition) = 0;
  virtual std::string snapshot() = 0;
  virtual void acknowledge(std::string_view snapshot) = 0;
};

/// What a broker's connector gives a sink. A commit is begin(), any number of send(), and then
/// commit() or abort(). Any call may throw Unavailable, after which the commit begins again.
class Outlet {
 public:
  virtual ~Outlet() = default;

  /// "the Kafka topic `orders`".
  virtual std::string describe() const = 0;
  /// Those that it gives every message itself.
  virtual std::vector<std::string> own_attributes() const { return {}; }
  virtual void open(const SinkContext& context) = 0;

  /// Returns the last epoch that has been committed.
  virtual Epoch begin() = 0;
  /// Returns the messages that the broker will never take, by their place in the batch. A message
  /// has the same position in its epoch however often it is sent.
  virtual std::vector<Rejection> send(Epoch epoch, const Messages& messages) = 0;
  virtual void commit(Epoch last) = 0;
  virtual void abort() = 0;
};

}  // namespace millrace
