#pragma once

#include "io/pubsub/pubsub.h"

namespace millrace::pubsub {

std::unique_ptr<Inlet> make_inlet(PubSubReading options);
std::unique_ptr<Outlet> make_outlet(PubSubWriting options);

}  // namespace millrace::pubsub
