// R's `[` and `[<-`. The R side reads the brackets into a list of subscripts, each named by its kind.
#include <algorithm>

#include "api/op.h"
#include "autograd/views.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

struct Style {
  bool drop;
  bool one_based;
  bool inclusive_stop;
  bool strict_bounds;
};

bool is_mask(const Tensor& tensor) { return tensor.dtype() == DType::boolean || tensor.dtype() == DType::uint8; }

// Applies the subscripts that make views, and collects those that pick elements.
class Subscripts {
 public:
  Subscripts(const Tensor& input, const Argument& given, Style style) : input_(input), view_(input), style_(style) {
    const auto* list = given.value().get<List>();
    if (list == nullptr || list->names.size() != list->items.size()) given.reject("a named list");
    int64_t used = 0;
    for (size_t i = 0; i < list->items.size(); ++i) used += dims_taken(list->names[i], list->items[i]);
    if (used > input.rank()) {
      fail(Fault::index, "too many indices: ", used, " for a tensor of shape ", input.shape(), ", which has ",
           counted(input.rank(), "dimension"), ".");
    }
    if (std::count(list->names.begin(), list->names.end(), "rest") > 1)
      fail(Fault::index, "all_dims() can be used only once.");
    for (size_t i = 0; i < list->items.size(); ++i) {
      const std::string& kind = list->names[i];
      const Argument subscript = given.item(list->items[i]);
      if (kind == "all" || kind == "rest") {
        skip(kind == "all" ? 1 : input.rank() - used);
      } else if (kind == "new") {
        view_ = unsqueeze(view_, dim_++);
      } else if (kind == "range") {
        take_range(subscript);
      } else if (kind == "tensor") {
        take_tensor(subscript);
      } else if (kind == "pairs") {
        take_pairs(subscript.as<Indices>());
      } else {
        take_numbers(subscript.as<Indices>());
      }
    }
  }

  // What the picks apply to, or with none, a view of its own.
  Tensor view() const {
    return view_.is(input_) && !picks() ? named("AliasBackward0", reshape(input_, input_.shape())) : view_;
  }
  bool picks() const { return !picks_.empty(); }

  // Each R vector keeps a dim of its own. Paired indices share a block of dims, which stands in
  // their place if they are adjacent, and else in front.
  Selection selection() const {
    Shape block;
    Dims paired;
    for (const Pick& pick : picks_) {
      if (!pick.paired) continue;
      block = broadcast_shapes(block, pick.positions.shape());
      paired.push_back(pick.dim);
    }
    const int64_t block_at =
        !paired.empty() && paired.back() - paired.front() + 1 == length(paired) ? paired.front() : 0;
    const int64_t rank = view_.rank() - length(paired) + length(block);
    const auto ending_at = [&](const Tensor& positions, int64_t end) {
      return reshape(positions, concatenated(positions.shape(), Shape(rank - end, 1)));
    };
    Selection selection;
    auto pick = picks_.begin();
    for (int64_t d = 0; d < view_.rank(); ++d) {
      if (d == block_at) selection.shape = concatenated(selection.shape, block);
      const int64_t next = length(selection.shape);
      if (pick == picks_.end() || pick->dim != d) {
        selection.shape.push_back(view_.size(d));
        selection.axes.push_back({{}, next});
        continue;
      }
      if (!pick->paired) selection.shape.push_back(pick->positions.numel());
      selection.axes.push_back({ending_at(pick->positions, pick->paired ? block_at + length(block) : next + 1)});
      ++pick;
    }
    return selection;
  }

 private:
  struct Pick {
    int64_t dim;
    Tensor positions;
    bool paired;
  };

  int64_t dims_taken(const std::string& kind, const Value& subscript) const {
    if (kind == "new" || kind == "rest") return 0;
    if (kind == "pairs") return input_.rank();
    const auto* tensor = subscript.get<Tensor>();
    return tensor != nullptr && is_mask(*tensor) ? tensor->rank() : 1;
  }

  int64_t size() const { return view_.size(dim_); }

  void skip(int64_t count) {
    dim_ += count;
    input_dim_ += count;
  }

  void add_pick(Tensor positions, bool paired) {
    picks_.push_back({dim_, std::move(positions), paired});
    skip(1);
  }

  void take_one(int64_t position) {
    view_ = style_.drop ? select(view_, dim_, position) : slice(view_, dim_++, position, 1);
    ++input_dim_;
  }

  [[noreturn]] void out_of_range(int64_t index) const {
    fail(Fault::index, "index ", index, " is out of range for dimension ", input_dim_ + (style_.one_based ? 1 : 0),
         ", which has size ", size(), index == 0 && style_.one_based ? ". Indices start at 1." : ".");
  }

  // As a 0-based position, which may be out of range.
  int64_t place(int64_t index, Style style) const {
    if (index == 0 && style.one_based) out_of_range(index);
    return index < 0 ? index + size() : index - (style.one_based ? 1 : 0);
  }

  int64_t position(int64_t index) const {
    const int64_t found = place(index, style_);
    if (found < 0 || found >= size()) out_of_range(index);
    return found;
  }

  Tensor positions(const Tensor& indices) const {
    return cpu::map_as<int64_t>(
        DType::int64, [this](int64_t index) { return position(index); }, indices);
  }

  void take_numbers(const Tensor& indices) {
    if (indices.rank() == 0) return take_one(position(indices.item().to<int64_t>()));
    add_pick(positions(flattened(indices)), false);
  }

  void take_pairs(const Tensor& indices) {
    for (int64_t d = 0; d < input_.rank(); ++d) add_pick(positions(select(indices, 1, d)), true);
  }

  void take_tensor(const Argument& subscript) {
    const auto tensor = subscript.as<Tensor>();
    if (is_inexact(tensor.dtype()))
      fail(Fault::dtype, "a tensor used as an index must be integer or bool, not ", tensor.dtype(), ".");
    if (!is_mask(tensor)) {
      const Tensor checked = checked_positions(tensor, input_dim_, size());
      return tensor.rank() == 0 ? take_one(checked.item().to<int64_t>()) : add_pick(checked, true);
    }
    if (tensor.rank() == 0) {
      view_ = unsqueeze(view_, dim_);
      --input_dim_;
      return add_pick(counting(tensor.item().to<bool>() ? 1 : 0), true);
    }
    const Shape covered(view_.shape().begin() + dim_, view_.shape().begin() + dim_ + tensor.rank());
    if (covered != tensor.shape())
      fail(Fault::index, "the mask has shape ", tensor.shape(), ", and the dimensions that it indexes have ", covered,
           ".");
    const Tensor found = cpu::nonzero(tensor);
    for (int64_t d = 0; d < tensor.rank(); ++d) add_pick(select(found, 0, d), true);
  }

  void take_range(const Argument& subscript) {
    const auto* ends = subscript.value().get<List>();
    if (ends == nullptr || ends->items.size() != 3) subscript.reject("a start, a stop and a step");
    const auto part = [&](size_t i) { return subscript.item(ends->items[i]).as<std::optional<int64_t>>(); };
    const std::optional<int64_t> start = part(0);
    const std::optional<int64_t> stop = part(1);
    // An end that is a tensor follows Python in any style, as in rTorch.
    const auto style_of = [&](size_t i) {
      return ends->items[i].get<Tensor>() != nullptr ? Style{style_.drop, false, false, false} : style_;
    };
    const Style start_style = style_of(0);
    const Style stop_style = style_of(1);
    // 5:1 runs backward, as in R. In a half-open style it is empty, as in Python.
    const bool backward = start_style.inclusive_stop && stop_style.inclusive_stop && start && stop &&
                          place(*start, style_) > place(*stop, style_);
    const int64_t step = std::clamp(part(2).value_or(backward ? -1 : 1), -size() - 1, size() + 1);
    if (step == 0) fail(Fault::index, "the step of a range cannot be 0.");
    if (start_style.strict_bounds && start) position(*start);
    if (stop_style.strict_bounds && stop && (style_.inclusive_stop || place(*stop, style_) != size())) position(*stop);

    const int64_t direction = step > 0 ? 1 : -1;
    const int64_t lowest = step > 0 ? 0 : -1;
    const int64_t highest = lowest + size();
    const auto clamped = [&](int64_t at, int64_t shift) {
      return std::clamp(std::clamp(at, int64_t{-2}, size() + 1) + shift, lowest, highest);
    };
    const int64_t first = start ? clamped(place(*start, start_style), 0) : step > 0 ? lowest : highest;
    const int64_t end = stop       ? clamped(place(*stop, stop_style), stop_style.inclusive_stop ? direction : 0)
                        : step > 0 ? highest
                                   : lowest;
    const int64_t count = divide_up(std::max<int64_t>(0, (end - first) * direction), step * direction);
    if (step < 0) return add_pick(counting(count) * step + first, false);
    view_ = slice(view_, dim_, first, count, step);
    skip(1);
  }

  const Tensor& input_;
  Tensor view_;
  Style style_;
  int64_t dim_ = 0;        // The next dim of the view,
  int64_t input_dim_ = 0;  // and of the input.
  std::vector<Pick> picks_;
};

Tensor extract(const Tensor& input, const Argument& index, bool drop, bool one_based, bool inclusive_stop,
               bool strict_bounds) {
  const Subscripts subscripts(input, index, {drop, one_based, inclusive_stop, strict_bounds});
  return subscripts.picks() ? pick(subscripts.view(), subscripts.selection()) : subscripts.view();
}

Tensor replace(const Tensor& target, const Argument& index, const Operand& value, bool one_based, bool inclusive_stop,
               bool strict_bounds) {
  const Subscripts subscripts(target, index, {true, one_based, inclusive_stop, strict_bounds});
  const Tensor view = subscripts.view();
  const Selection selection = subscripts.picks() ? subscripts.selection() : Selection{view.shape(), {}};
  // As in PyTorch, leading sizes of 1 in the value do not count.
  Tensor source = value;
  while (source.rank() > length(selection.shape) && source.size(0) == 1) source = select(source, 0, 0);
  if (subscripts.picks()) {
    put(view, selection, source, false);
  } else {
    assign(view, source);
  }
  return target;
}

Traits extract_traits(const Arguments& arguments) {
  return only_if(find_tensor({arguments.values[1]}, [](In index) { return is_mask(index); }) != nullptr,
                 kSizedByValues);
}

const Family kSubscript{
    {"[(x, index, drop, one_based = true, inclusive_stop = true, strict_bounds = true)", extract, kInternal | kComplex,
     extract_traits},
    {"[<-(x, index, value, one_based = true, inclusive_stop = true, strict_bounds = true)", replace,
     kInternal | kComplex},
};

}  // namespace
}  // namespace qt::ops
