// What the rest of the package needs to know about an op, as flags in its declaration.
#pragma once

#include <cstdint>

namespace qt::ops {

using Traits = uint32_t;

// Each is named again in kTraitNames, for hosts.
enum Trait : Traits {
  // How users reach it. With none of these, it is both a function and a method, or only a function if its name has a
  // dot. A method is called on the parameter `input`, or else on the first.
  kFunction = 1 << 0,
  kMethod = 1 << 1,
  kProperty = 1 << 2,
  kSetter = 1 << 3,    // Of the property whose name it has before "<-".
  kInternal = 1 << 4,  // Only the host's own code calls it.

  // It also has the form name_(), which stores the result in its first argument.
  kInPlace = 1 << 5,
  // It returns a view of all its input, so that the in-place form changes only the layout.
  kRearranges = 1 << 6,
  // It also takes `device = none` and `requires_grad = false`, which its function never sees.
  kFactory = 1 << 7,

  // Under autocast, its tensors are first cast to the 16-bit dtype, to float32, or to the widest among them. These
  // follow PyTorch's lists for the CPU.
  kAutocastNarrow = 1 << 8,
  kAutocastWide = 1 << 9,
  kAutocastWidest = 1 << 10,
  // Under a layer's policy, tensors of several dtypes are cast to its compute dtype, or to the widest among them. The
  // traits of autocast imply these.
  kPolicyNarrow = 1 << 11,
  kPolicyWidest = 1 << 12,
  // It casts on request, or takes only a shape or a history from its other tensors, so their dtypes do not mix.
  kKeepsDTypesApart = 1 << 13,

  // On a GPU, it computes float32 and float64 there. So do the ops that are built from these alone.
  kGpu = 1 << 14,
  // It moves tensors, or only walks a graph, so they may be on several devices.
  kAnyDevices = 1 << 15,

  // For tracing. An op that gives no tensor, and is neither of the first two, lets values out of the graph.
  kReadsSizes = 1 << 16,
  kReadsNoValues = 1 << 17,
  kUntraced = 1 << 18,  // It steers the tracer itself.
  kSizedByValues = 1 << 19,
  kRandom = 1 << 20,
  kCountFollowsSizes = 1 << 21,  // How many tensors it returns.

  // For pruning, which follows channels through these. Each element of the result comes from the same place in the
  // operands; each plane from the same plane; or the elements keep their order under another shape.
  kPerElement = 1 << 22,
  kPerPlane = 1 << 23,
  kReshapes = 1 << 24,
  kOverDims = 1 << 25,  // It reduces or drops the dims `dim`, and leaves the others as they are.

  // It is right for complex numbers. Without this, a call that has one, or that names a complex dtype, is refused.
  kComplex = 1 << 26,
};

constexpr Traits kFaces = kFunction | kMethod | kProperty | kSetter | kInternal;

constexpr Traits only_if(bool condition, Traits traits) { return condition ? traits : 0; }

// In the order of their bits.
constexpr const char* kTraitNames[] = {"function",
                                       "method",
                                       "property",
                                       "setter",
                                       "internal",
                                       "in_place",
                                       "rearranges",
                                       "factory",
                                       "autocast_narrow",
                                       "autocast_wide",
                                       "autocast_widest",
                                       "policy_narrow",
                                       "policy_widest",
                                       "keeps_dtypes_apart",
                                       "gpu",
                                       "any_devices",
                                       "reads_sizes",
                                       "reads_no_values",
                                       "untraced",
                                       "sized_by_values",
                                       "random",
                                       "count_follows_sizes",
                                       "per_element",
                                       "per_plane",
                                       "reshapes",
                                       "over_dims",
                                       "complex"};

}  // namespace qt::ops
