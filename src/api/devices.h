// Which device an op runs on.
#pragma once

#include "api/declaration.h"

namespace qt::ops {

// "cpu", "cuda", "cuda:1" or a GPU's number.
Device named_device(const Argument& device);
// The same, but it fails unless that device can be used.
Device usable_device(const Argument& device, Device otherwise);

// The GPU of an op's tensors, or else the CPU. Fails on tensors that are apart, though one on the CPU may join in
// if it is 0-d, or holds indices or a mask.
Device shared_device(const Declaration& op, const Arguments& arguments);

// The tensor itself if it is on the device, or else a copy there, with a gradient.
Tensor sent_to(const Tensor& input, Device device);

}  // namespace qt::ops
