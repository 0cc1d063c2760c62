// The one difference between libplanted.so and its fault-free twin.
#pragma once

namespace planted {

bool is_faulty();

}  // namespace planted
