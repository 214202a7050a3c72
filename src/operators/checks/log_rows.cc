#include "operators/checks/log_rows.h"

#include "data/json_text.h"
#include "host/log.h"
#include "operators/rows/stateless.h"

namespace millrace {
namespace {

class RowLogger final : public Operator {
 public:
  explicit RowLogger(std::string prefix) : prefix_(std::move(prefix)) {}

  void process(int /*input*/, Batch batch, Output& out) override {
    for (const RowId row : batch.rows()) {
      if (batch.retracts(row)) continue;
      std::string line = prefix_;
      write_json_row(*batch.columns, row, line);
      notice(line);
    }
    pass_on(std::move(batch), out);
  }

 private:
  std::string prefix_;
};

}  // namespace

Transform plan_log_rows(const Shape& input, const std::string& prefix) {
  return stateless<RowLogger>({{"", input}}, prefix);
}

}  // namespace millrace
