#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/time.h"

namespace millrace {

/// Some of a broker's messages, exactly as it delivered them or is to be given them.
class Messages {
 public:
  /// Where some bytes lie among the batch's.
  struct Slice {
    std::size_t start = 0;
    std::size_t size = 0;
  };

  struct Attribute {
    Slice name;
    Slice value;
  };

  struct Message {
    /// Kafka tells a message with no payload from one whose payload is empty.
    std::optional<Slice> payload;
    std::optional<Slice> key;
    /// Its offset, or else its number among the messages that the job has read or is committing.
    std::int64_t position = 0;
    /// When the broker or the producer says that it was sent.
    std::optional<Timestamp> published;
    /// Where its attributes end among the batch's.
    std::size_t attributes_end = 0;
  };

  /// A topic and partition, or a subscription.
  std::string source;
  /// When the job received them.
  Timestamp arrival;
  /// For the ledger: what was left out, such as redeliveries.
  std::map<std::string, std::int64_t> counts;

  /// Makes room for up to `count` messages of about `size` bytes, until they come to `most_bytes`.
  void reserve(std::size_t count, std::size_t size, std::size_t most_bytes) {
    count = std::min(count, most_bytes / (size + 1));
    count += count / 8;
    messages_.reserve(count);
    bytes_.reserve(count * size);
  }

  /// Copies the bytes into the batch.
  Slice keep(std::string_view bytes) {
    const Slice slice{bytes_.size(), bytes.size()};
    bytes_ += bytes;
    return slice;
  }
  void add(Message message) {
    message.attributes_end = attributes_.size();
    messages_.push_back(message);
  }
  /// Adds one to be filled in place, which is quicker. Good until the next add().
  Message& add() {
    Message& added = messages_.emplace_back();
    added.attributes_end = attributes_.size();
    return added;
  }
  /// Gives the last message an attribute, which Kafka calls a header.
  void add_attribute(std::string_view name, std::string_view value) {
    attributes_.push_back({keep(name), keep(value)});
    ++messages_.back().attributes_end;
  }

  std::size_t size() const { return messages_.size(); }
  std::int64_t byte_size() const { return std::ssize(bytes_); }
  const Message& operator[](std::size_t index) const { return messages_[index]; }
  /// Good until the next keep().
  std::string_view view(Slice slice) const { return {bytes_.data() + slice.start, slice.size}; }

  std::span<const Attribute> attributes(std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : messages_[index - 1].attributes_end;
    return {attributes_.data() + start, messages_[index].attributes_end - start};
  }
  /// Of several with one name, the last.
  std::optional<std::string_view> attribute(std::size_t index, std::string_view name) const {
    std::optional<std::string_view> found;
    for (const Attribute& each : attributes(index)) {
      if (view(each.name) == name) found = view(each.value);
    }
    return found;
  }

 private:
  std::string bytes_;
  std::vector<Message> messages_;
  std::vector<Attribute> attributes_;
};

}  // namespace millrace
