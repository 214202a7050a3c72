#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/detail/reflect.h"
#include "millrace/errors.h"

// A pipeline is built by applying steps with `|`. A step is any value with an expand() that takes
// a PCollection, or for a source a begin(). One that cannot work throws PipelineError at once.

namespace millrace {
namespace detail {

class Builder;

/// One output of one step.
struct Node {
  Builder* builder = nullptr;
  int step = 0;
  int port = 0;
  /// The step that the user applied, where a conversion follows it.
  int applied = step;
};

/// Reads each row as a `from`, and emits the `to` that it begins with. Those that do not fit become
/// dead letters.
Node add_copy(Node rows, const Type& from, const Type& to);
/// The rows with exactly that type's fields. Adds a step unless they have them already.
Node convert(Node rows, const Type& type);
Node errors_of(Node rows);

/// Names the steps that are added while it lives.
class NameScope {
 public:
  enum class Names : bool { next_step, composite };

  NameScope(Builder& builder, std::string name, Names names);
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;
  ~NameScope();

 private:
  Builder& builder_;
};

/// What a step gives once a static_assert has refused it. It takes any further steps in silence,
/// so that one mistake makes one error.
struct Refused {
  friend Refused operator|(Refused, const auto&) { return {}; }
};

}  // namespace detail

/// A PCollection of any type. Copies are cheap, and good while the Pipeline is being built.
class AnyCollection {
 public:
  explicit AnyCollection(detail::Node node) : node_(node) {}

  detail::Node node() const { return node_; }
  detail::Builder& builder() const { return *node_.builder; }

 private:
  detail::Node node_;
};

/// The elements that leave a step. Any number of steps may read it.
template <class T>
class PCollection : public AnyCollection {
 public:
  using Element = T;
  using AnyCollection::AnyCollection;

  /// The same elements as another struct, whose fields are found by name.
  template <class Other>
  PCollection<Other> as() const {
    if constexpr (std::same_as<Other, Row>) {
      return PCollection<Row>(node());
    } else {
      return PCollection<Other>(detail::convert(node(), detail::type_of<Other>()));
    }
  }

  /// The dead letters of the step that made this, in place of the pipeline's.
  PCollection<DeadLetter> errors() const {
    return PCollection<DeadLetter>(detail::errors_of(node()));
  }
};

/// What sources are applied to. See run() and TestPipeline.
class Pipeline {
 public:
  explicit Pipeline(detail::Builder& builder) : builder_(&builder) {}

  /// The dead letters of every step whose errors() nothing reads. Apply one sink to it, or they go
  /// to the state folder.
  PCollection<Row> dead_letters() const;

  detail::Builder& builder() const { return *builder_; }

 private:
  detail::Builder* builder_;
};

template <class Step>
auto operator|(const Pipeline& pipeline, const Step& step) {
  if constexpr (requires { step.begin(pipeline); }) {
    return step.begin(pipeline);
  } else {
    static_assert(false, "A pipeline begins with a source, such as ReadFromJson or Create.");
    return detail::Refused{};
  }
}

template <class T, class Step>
auto operator|(const PCollection<T>& input, const Step& step) {
  if constexpr (requires { step.expand(input); }) {
    return step.expand(input);
  } else {
    static_assert(false,
                  "This is not a step that takes these elements. A function needs Map, Filter or "
                  "ParDo around it, and the steps that work per key take KV elements.");
    return detail::Refused{};
  }
}

template <class Step>
struct Named {
  std::string name;
  Step step;

  auto begin(const Pipeline& pipeline) const { return apply(pipeline); }
  auto expand(const auto& input) const { return apply(input); }

 private:
  auto apply(const auto& input) const {
    const detail::NameScope scope(input.builder(), name, detail::NameScope::Names::next_step);
    return input | step;
  }
};

/// Names a step: `events | "Checkout" >> Stateful(...)`. State and the ledger belong to the name,
/// so name every step that has state. The default is its type: `Map`, `Map_2`.
template <class Step>
  requires std::is_class_v<Step>
Named<Step> operator>>(const char* name, Step step) {
  return {name, std::move(step)};
}

/// Several steps as one. `body` takes the input and returns the output, and its steps are named
/// `name/step`.
template <class Body>
struct Composite {
  std::string name;
  Body body;

  auto expand(const auto& input) const {
    const detail::NameScope scope(input.builder(), name, detail::NameScope::Names::composite);
    return body(input);
  }
};

/// A field, as `&Order::total` or by name.
struct Field {
  Field() = default;
  Field(const char* text) : name(text) {}
  Field(std::string text) : name(std::move(text)) {}
  template <class T, class Member>
  Field(Member T::* member) : name(detail::type_of<T>().fields[detail::index_of(member)].name) {}

  std::string name;
};

/// One field, or several in braces.
struct Fields {
  Fields() = default;
  template <std::convertible_to<Field> One>
  Fields(const One& one) : names{Field(one).name} {}
  Fields(std::initializer_list<Field> several) {
    for (const Field& field : several) names.push_back(field.name);
  }

  std::vector<std::string> names;
};

}  // namespace millrace
