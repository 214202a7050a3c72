#include "millrace/entities.h"

#include <arrow/type.h>

#include "operators/stateful/entities.h"
#include "sdk/builder.h"
#include "sdk/guarded.h"
#include "sdk/objects.h"

namespace millrace::detail {
namespace {

class UserTest {
 public:
  UserTest(const UserFn& fn, ObjectReader reader)
      : run_(fn.run), reader_(std::move(reader)), events_(*fn.input) {}

  std::vector<Completeness> operator()(const Candidates& candidates) {
    const auto misfits = reader_.read_all(candidates.events, events_);
    std::vector<Completeness> answers;
    answers.reserve(candidates.size());
    for (std::size_t entity = 0; entity < candidates.size(); ++entity) {
      const std::size_t first = candidates.bounds[entity];
      const std::size_t end = candidates.bounds[entity + 1];
      const auto misfit =
          std::ranges::lower_bound(misfits, first, {}, &ObjectReader::Misfit::index);
      const bool fits = misfit == misfits.end() || misfit->index >= end;
      answers.push_back(fits ? test({events_[first], end - first})
                             : std::unexpected(misfit->reason));
    }
    return answers;
  }

 private:
  Completeness test(Type::Items events) {
    Call call{.subject = &events};
    if (auto thrown = guarded([&] { run_(call); })) call.failure = std::move(thrown);
    if (call.failure) return std::unexpected(*call.failure);
    return call.port != Call::kFiltered;
  }

  std::function<void(Call&)> run_;
  ObjectReader reader_;
  Objects events_;
};

}  // namespace

Node add_entities(Node input, const EntityRules& rules, UserFn is_complete) {
  return apply_to(input, is_complete.type, [&](const Shape& shape) {
    const ObjectReader reader(*is_complete.input, *shape.schema);
    return plan_entities(
        shape, {.key = rules.key.names,
                .id = rules.id.names,
                .timeout = rules.timeout,
                .remember = rules.remember,
                .min_events = rules.min_events,
                .max_events = rules.max_events,
                .make_test = [is_complete, reader] { return UserTest(is_complete, reader); }});
  });
}

}  // namespace millrace::detail
