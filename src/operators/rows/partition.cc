#include "operators/rows/partition.h"

#include <algorithm>

#include <arrow/array/array_binary.h>
#include <arrow/type.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.h"
#include "millrace/errors.h"
#include "operators/rows/sieve.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class Partitioner final : public Operator {
 public:
  Partitioner(const sql::Expressions& by, PartitionOptions options, Sieve sieve)
      : evaluator_(by), options_(std::move(options)), sieve_(sieve) {
    for (const std::string& name : options_.outputs) ports_.emplace(name, ports_.size());
    if (options_.unknown_output) unknown_port_ = ports_.at(*options_.unknown_output);
  }

  void process(int /*input*/, Batch batch, Output& out) override {
    sql::Evaluated evaluated = evaluator_.evaluate(batch);
    const Batch named = set_aside(batch, std::move(evaluated.failures), out);
    const auto& names = static_cast<const arrow::StringArray&>(*evaluated.values.front());

    std::vector<Rows> shares(ports_.size());
    std::vector<Rejection> strays;
    for (const RowId row : named.rows()) {
      const auto found = names.IsNull(row) ? ports_.end() : ports_.find(names.GetView(row));
      if (const auto port = found == ports_.end() ? unknown_port_ : found->second) {
        shares[*port].push_back(row);
      } else {
        strays.push_back({row, Failure::error,
                          message("`{}` is not one of the outputs",
                                  names.IsNull(row) ? "NULL" : sql::excerpt(names.GetView(row)))});
      }
    }
    out.verdicts().accepted += named.size() - std::ssize(strays);
    out.reject(batch, std::move(strays));
    for (int port = 0; Rows& share : shares) sieve_.emit(batch, std::move(share), out, port++);
  }

 private:
  sql::Evaluator evaluator_;
  PartitionOptions options_;
  Sieve sieve_;
  boost::unordered_flat_map<std::string_view, std::size_t> ports_;
  std::optional<std::size_t> unknown_port_;
};

}  // namespace

Transform plan_partition(const Shape& input, const sql::Expressions& by, PartitionOptions options) {
  if (kind_of(*by.type(0)) != Kind::text) {
    throw PipelineError(
        message(
            "`by` must give the name of an output, but `{}` gives {}. Use CASE, or `::VARCHAR`.",
            sql::excerpt(by.text(0)), type_name(*by.type(0))),
        by.text(0));
  }
  if (options.outputs.empty()) throw PipelineError("`outputs` is empty.", "outputs");
  if (options.unknown_output && !std::ranges::contains(options.outputs, *options.unknown_output)) {
    options.outputs.push_back(*options.unknown_output);
  }
  const Sieve sieve(input);
  std::vector<Transform::Port> ports;
  for (const std::string& name : options.outputs) {
    if (name.empty() || std::ranges::contains(ports, name, &Transform::Port::name)) {
      throw PipelineError(
          message("each output needs a name of its own, and `{}` is not one.", name), name);
    }
    ports.push_back({name, sieve.output(input)});
  }
  return stateless<Partitioner>(ports, by, options, sieve);
}

}  // namespace millrace
