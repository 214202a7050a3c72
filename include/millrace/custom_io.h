#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "millrace/context.h"
#include "millrace/detail/codec.h"
#include "millrace/io.h"

namespace millrace {

/// What a source has after one read.
enum class Supply : std::uint8_t { more, caught_up, finished };

/// Names some elements on their way to a sink. They keep the name if they are delivered again.
struct Delivery {
  /// Random for each run of a pipeline, and the same across its restarts.
  std::string run;
  /// Within a run, deliveries come in the order of these two.
  std::int64_t epoch = 0;
  std::int64_t part = 0;

  /// All three as one word, fit for a file's name.
  std::string id() const;
};

namespace detail {

struct UserSource {
  const Type* element;
  StoredType position;
  bool bounded;
  std::function<Supply(void* position, Outlet& out)> read;
};

using UserSink = std::function<void(const Delivery&, Type::Items)>;

Node add_user_source(Builder& builder, UserSource source, const TimeField& event_time);
void add_user_sink(Node input, const Type& element, UserSink sink);

}  // namespace detail

/// A source of your own, of a class like this one:
///
///     struct Numbers {
///       using Element = std::int64_t;
///       using Position = std::int64_t;          // anything that Millrace can store; starts as {}
///       static constexpr bool kBounded = true;
///       Supply read(Position& next, Emitter<Element>& out);
///     };
///
/// read() emits up to some thousands of elements, moves the position past them, and never waits
/// long. Checkpoints keep the position, so a resumed job reads each element once. One thread calls
/// it at a time, and an exception stops the job.
template <class Source>
struct ReadFrom {
  Source source;
  TimeField event_time{};

  auto begin(const Pipeline& pipeline) const {
    using Element = Source::Element;
    using Position = Source::Position;
    const auto read = [reader = source](void* position, detail::Outlet& outlet) mutable {
      Emitter<Element> out(outlet);
      return reader.read(*static_cast<Position*>(position), out);
    };
    return PCollection<Element>(detail::add_user_source(
        pipeline.builder(),
        {&detail::type_of<Element>(), detail::stored_type_of<Position>(), Source::kBounded, read},
        event_time));
  }
};

/// A sink of your own: `deliver(const Delivery&, std::span<const T>)`.
///
/// It is called on one thread, with elements whose checkpoint is durable. After a crash it can get
/// a delivery again, so for exactly once, store the delivery's id with the elements and skip what
/// you have. Throw Unavailable to be called again later; any other exception stops the job.
template <class Fn>
struct WriteTo {
  Fn deliver;

  template <class T>
  void expand(const PCollection<T>& input) const {
    if constexpr (std::invocable<Fn&, const Delivery&, std::span<const T>>) {
      detail::add_user_sink(
          input.node(), detail::type_of<T>(),
          [sink = deliver](const Delivery& delivery, detail::Type::Items items) mutable {
            sink(delivery, std::span(static_cast<const T*>(items.first), items.count));
          });
    } else {
      static_assert(false, "The sink must take (const Delivery&, std::span<const T>).");
    }
  }
};

}  // namespace millrace
