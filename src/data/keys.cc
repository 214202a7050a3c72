#include "data/keys.h"

#include <numeric>

#include <arrow/record_batch.h>

#include "data/row_codec.h"

namespace millrace {

Keys::Keys(const Batch& batch, const std::vector<int>& key_columns)
    : bounds_(batch.columns->num_rows() + 1), hashes_(batch.columns->num_rows()) {
  const Batch key = batch.project(key_columns);
  const RowEncoder encoder(*key.columns);
  const std::span<std::uint32_t> sizes = std::span(bounds_).subspan(1);
  for (const RowId row : batch.rows()) sizes[row] = 1;
  encoder.measure(batch.rows(), sizes);
  std::inclusive_scan(sizes.begin(), sizes.end(), sizes.begin());
  bytes_.resize(bounds_.back());
  encoder.encode(batch.rows(), bounds_, bytes_.data() + 1);
  // A pass of its own: hashing bytes just written would wait for the stores to land.
  for (const RowId row : batch.rows()) {
    hashes_[row] = hash_bytes((*this)[row].values());
    bytes_[bounds_[row]] = static_cast<char>(hashes_[row] >> 56);
  }
}

void Keys::push_back(Key key) {
  bytes_.append(key.bytes);
  bounds_.push_back(bytes_.size());
  hashes_.push_back(key.hash);
}

Batch keyed_by(Batch batch, const std::vector<int>& key_columns) {
  batch.keys = std::make_shared<const Keys>(batch, key_columns);
  return batch;
}

}  // namespace millrace
