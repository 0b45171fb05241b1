// Tensors that the host has dropped keep their memory until its garbage collector runs.
#pragma once

namespace qt {

// The collector only runs on the thread that sets it.
void set_collector(void (*collect)());
// Returns when the collector has run. Any thread may call it: a worker waits for the main thread.
void collect_dropped_tensors();
// The main thread calls this often while workers run.
void collect_for_workers();

}  // namespace qt
