#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "millrace/millrace.h"

namespace millrace {
namespace detail {

/// One thing that a TestStream does. With neither a watermark nor a delay, it adds an element.
struct TestEvent {
  Timestamp time{};
  std::optional<Timestamp> watermark{};
  std::optional<Duration> delay{};
};

Node add_test_stream(Builder& builder, const Type& type, const void* elements,
                     const std::vector<TestEvent>& events);

}  // namespace detail

/// That long after 1970: `at(90s)`.
constexpr Timestamp at(Duration since_epoch) { return Timestamp(since_epoch); }

/// A streaming source for a TestPipeline. Each call takes full effect before the next, and after
/// the last the job drains.
template <class T>
class TestStream {
 public:
  TestStream& add(Timestamp event_time, T element) {
    detail::check_value(element);
    elements_.push_back(std::move(element));
    events_.push_back({.time = event_time});
    return *this;
  }
  TestStream& advance_watermark(Timestamp to) {
    events_.push_back({.watermark = to});
    return *this;
  }
  TestStream& advance_processing_time(Duration by) {
    events_.push_back({.delay = by});
    return *this;
  }

  PCollection<T> begin(const Pipeline& pipeline) const {
    return PCollection<T>(detail::add_test_stream(pipeline.builder(), detail::type_of<T>(),
                                                  elements_.data(), events_));
  }

 private:
  std::vector<T> elements_;
  std::vector<detail::TestEvent> events_;
};

/// An expectation was not met. Any test framework reports it.
class AssertionFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs on the calling thread with a clock of its own, so a breakpoint in a handler or a timer
/// steps in order. It leaves no state behind.
class TestPipeline : public Pipeline {
 public:
  /// The clock stands here until a TestStream moves it.
  static constexpr Timestamp kStart = std::chrono::sys_days(std::chrono::year(2100) / 1 / 1);

  TestPipeline();
  ~TestPipeline();

  /// Fills, during run(), with the elements in the order they came. To see their times, windows or
  /// panes, Map them with a Context first.
  template <class T>
  const std::vector<T>& collect(const PCollection<T>& collection) {
    auto elements = std::make_shared<std::vector<T>>();
    collection | ParDo([elements](const T& element) { elements->push_back(element); });
    keep(elements);
    return *elements;
  }

  /// Makes run() throw AssertionFailed unless the collection has just these, in any order.
  template <class T>
  void expect(const PCollection<T>& collection, std::vector<T> expected) {
    checks_.push_back([&found = collect(collection), wanted = std::move(expected)] {
      compare(detail::type_of<T>(), {found.data(), found.size()}, {wanted.data(), wanted.size()});
    });
  }

  /// Makes run() throw AssertionFailed unless there are this many. Until then it expects none.
  void expect_dead_letters(std::size_t count) { expected_letters_ = count; }

  /// Runs to the end, checks the expectations, and returns the dead letters.
  std::vector<DeadLetter> run();

 private:
  explicit TestPipeline(std::unique_ptr<detail::Builder> builder);
  void keep(std::shared_ptr<const void> elements) { kept_.push_back(std::move(elements)); }
  static void compare(const detail::Type& type, detail::Type::Items found,
                      detail::Type::Items wanted);

  std::unique_ptr<detail::Builder> owned_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<std::function<void()>> checks_;
  std::size_t expected_letters_ = 0;
};

}  // namespace millrace
