// The `millrace` command, with one more step that pipeline files can use.

#include "millrace/millrace.h"

using namespace millrace;

struct Payment {
  std::string card;
  std::int64_t cents = 0;
};
struct MaskOptions {
  std::size_t keep = 4;
};

auto mask_cards(const PCollection<Payment>& payments, const MaskOptions& options) {
  return payments | Map([options](Payment payment) -> std::expected<Payment, std::string> {
           if (payment.card.size() <= options.keep) return std::unexpected("the card is too short");
           std::fill_n(payment.card.begin(), payment.card.size() - options.keep, '*');
           return payment;
         });
}

int main(int argc, char** argv) {
  const About about{.name = "MaskCards", .summary = "Hides all but the last digits of `card`."};
  return run_with_steps(argc, argv, {CustomStep(about, mask_cards)});
}
