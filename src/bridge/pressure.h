#pragma once

namespace qt::bridge {

// R's collector cannot see the memory of tensors. This runs it when that memory has grown enough.
void relieve_memory_pressure();
// A full collection, for an allocation that finds no room.
void collect_everything();

}  // namespace qt::bridge
