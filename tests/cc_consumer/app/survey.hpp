#pragma once

/// Prints each instance, then what HIP says of the GPUs. Returns whether there was an instance.
bool survey();
