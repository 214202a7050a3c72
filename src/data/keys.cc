#include "data/keys.h"

#include <arrow/record_batch.h>

#include "data/row_codec.h"

namespace millrace {

Keys::Keys(const Batch& batch, const std::vector<int>& key_columns)
    : bounds_(batch.columns->num_rows() + 1), hashes_(batch.columns->num_rows()) {
  const Batch key = batch.project(key_columns);
  const RowEncoder encoder(*key.columns);
  RowId bounded = 0;
  for (const RowId row : batch.rows()) {
    const std::size_t start = bytes_.size();
    while (bounded <= row) bounds_[bounded++] = start;
    bytes_.push_back(0);
    encoder.encode(row, bytes_);
  }
  while (bounded < bounds_.size()) bounds_[bounded++] = bytes_.size();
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
