#pragma once

#include <functional>
#include <string>
#include <vector>

#include "millrace/detail/signature.h"
#include "millrace/pipeline.h"

namespace millrace {

/// Describes a field of a struct of options. A field that is not given keeps its default.
struct Help {
  Field field;
  std::string text;
  /// What `--help` calls its value.
  std::string value_name = "VALUE";
  bool required = false;
};

struct About {
  /// For a program, the job's name: its state is in `.millrace/<name>`. The default is the
  /// executable's. For a step, its `type` in a pipeline file.
  std::string name{};
  std::string summary{};
  std::vector<Help> options{};
};

namespace detail {

/// `options` is null if the program has none.
int run_main(int argc, const char* const* argv, const About& about, const Type* options,
             const std::function<void(Pipeline&, const void* options)>& build);

template <class Result, class First, class Options>
Options options_of(Signature<Result, First, Options>);

}  // namespace detail

/// The whole of a main(). It runs or resumes the job with the usual run flags, prints the ledger,
/// answers `check`, `status`, `drain` and `state`, and returns the exit status.
///
/// `build` takes `(Pipeline&)` or `(Pipeline&, const Options&)`. Each field of the struct Options
/// is a flag: `num_events` is `--num-events`.
template <class Build>
int run(int argc, const char* const* argv, const About& about, Build build) {
  if constexpr (std::invocable<Build&, Pipeline&>) {
    return detail::run_main(argc, argv, about, nullptr,
                            [&](Pipeline& pipeline, const void*) { build(pipeline); });
  } else {
    using Options = decltype(detail::options_of(detail::signature_of(build)));
    return detail::run_main(argc, argv, about, &detail::type_of<Options>(),
                            [&](Pipeline& pipeline, const void* options) {
                              build(pipeline, *static_cast<const Options*>(options));
                            });
  }
}

template <class Build>
int run(int argc, const char* const* argv, Build build) {
  return run(argc, argv, {}, std::move(build));
}

/// A step of yours for pipeline files.
class CustomStep {
 public:
  /// `build` takes `(PCollection<T>)` or `(PCollection<T>, const Options&)`, and applies one step.
  /// T's fields are found among the input's by name, and the fields of Options are its `config`.
  template <class Build>
  CustomStep(About about, Build build) : about_(std::move(about)) {
    using Signature = decltype(detail::signature_of(build));
    using Elements = Signature::Subject;
    if constexpr (std::invocable<Build&, Elements>) {
      build_ = [build](detail::Node input, const void*) { build(Elements(input)); };
    } else {
      using Options = decltype(detail::options_of(Signature{}));
      options_ = &detail::type_of<Options>();
      build_ = [build](detail::Node input, const void* options) {
        build(Elements(input), *static_cast<const Options*>(options));
      };
    }
  }

  const About& about() const { return about_; }
  /// Null if it has none.
  const detail::Type* options() const { return options_; }
  void build(detail::Node input, const void* options) const { build_(input, options); }

 private:
  About about_;
  const detail::Type* options_ = nullptr;
  std::function<void(detail::Node, const void*)> build_;
};

/// The whole of a main() that is the `millrace` command with steps of your own.
int run_with_steps(int argc, const char* const* argv, const std::vector<CustomStep>& steps);

}  // namespace millrace
