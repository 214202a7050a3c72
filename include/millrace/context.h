#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "millrace/detail/reflect.h"
#include "millrace/time.h"

namespace millrace {
namespace detail {

class SideRows;
class SideTable;

/// Where the elements of one output gather.
class Outlet {
 public:
  /// An object to overwrite with the next element.
  virtual void* add() = 0;

 protected:
  ~Outlet() = default;
};

}  // namespace detail

/// What surrounds the element or timer in hand. Good for the length of one call.
class Context {
 public:
  /// kBeginningOfTime if the source has no event time.
  virtual Timestamp event_time() const = 0;
  /// Throws for sliding and session windows before a grouping has settled them.
  virtual Window window() const = 0;
  virtual Pane pane() const = 0;
  /// The processing time, which a TestStream controls.
  virtual Timestamp now() const = 0;
  /// For a timer: the window has expired or the input has ended, so no more elements will come.
  virtual bool ending() const = 0;
  /// Adds to a named count in the step's line of the ledger, even if the call then fails.
  virtual void count(const std::string& name, std::int64_t amount) const = 0;
  void count(const std::string& name) const { count(name, 1); }

  /// For SideInput.
  virtual const detail::SideRows& rows_of(detail::SideTable& table) const = 0;

 protected:
  ~Context() = default;
};

/// One output of a step. What a call emits goes on only if the call succeeds.
template <class T>
class Emitter {
 public:
  using Element = T;

  explicit Emitter(detail::Outlet& outlet) : outlet_(&outlet) {}

  void emit(const T& element) const { place_for(element) = element; }
  void emit(T&& element) const {
    T& place = place_for(element);
    place = std::move(element);
  }

 private:
  T& place_for(const T& element) const {
    detail::check_value(element);
    return *static_cast<T*>(outlet_->add());
  }

  detail::Outlet* outlet_;
};

}  // namespace millrace
