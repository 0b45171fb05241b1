// Attention. Queries are [..., L, D], keys [..., S, D] and values [..., S, V], so the scores are [..., L, S].
#include <algorithm>

#include "cpu/map/copy.h"
#include "number/math.h"
#include "ops/nn/nn.h"
#include "ops/reduce/softmax.h"

namespace qt::ops {
namespace {

// The operands are in the dtype that they compute in.
struct Attention {
  Tensor query;
  Tensor key;
  Tensor value;
  Scalar scale;
  Scalar dropout_p;
  bool is_causal;
  // Each has two dims or more, and broadcasts to the scores. A floating one is added to them, and a bool one hides the
  // keys where it equals `hiding`.
  Tensors masks = {};
  bool hiding = false;
  // This many keys at the end are seen by every query. The masks have no columns for them.
  int64_t open_keys = 0;
};

Tensor with_open_keys(const Tensor& mask, int64_t count) {
  if (count == 0) return mask;
  return cat({mask, zeros(concatenated(batch_shape(mask), {mask.size(-2), count}), mask.dtype())}, -1);
}

Tensor rows_of(const Tensor& x, int64_t first, int64_t count) {
  return x.size(-2) == count ? x : slice(x, x.rank() - 2, first, count);
}

// The weights that `count` queries give to the first `keys` keys. A query that may see none gives them `blind`.
Tensor attention_weights(const Attention& job, int64_t first, int64_t count, int64_t keys, const Scalar& blind) {
  const int64_t masked_keys = keys - job.open_keys;
  Tensor scores = matmul(rows_of(job.query, first, count) * job.scale, mT(rows_of(job.key, 0, keys)));
  Tensor hidden = job.is_causal ? gt(counting(masked_keys), unsqueeze(counting(count) + first, 1)) : Tensor();
  for (const Tensor& whole : job.masks) {
    Tensor mask = whole.size(-2) == 1 ? whole : rows_of(whole, first, count);
    if (mask.size(-1) > masked_keys) mask = slice(mask, mask.rank() - 1, 0, masked_keys);
    if (mask.dtype() != DType::boolean) {
      scores = scores + with_open_keys(cast(mask, scores.dtype()), job.open_keys);
      continue;
    }
    if (!job.hiding) mask = logical_not(mask);
    hidden = hidden.defined() ? hidden | mask : mask;
  }
  if (hidden.defined()) hidden = with_open_keys(hidden, job.open_keys);
  return dropout(masked_softmax(scores, hidden, blind), job.dropout_p, true, false);
}

// The gradient needs all the weights. Without one, the queries go a block at a time, and memory is linear in L and S.
Tensor attended_values(const Attention& job) {
  constexpr int64_t block_scores = 1 << 19;
  constexpr int64_t fewest_queries = 64;  // With fewer, the time goes on packing the keys for each product.
  const int64_t queries = job.query.size(-2);
  const int64_t keys = job.key.size(-2);
  const auto attend = [&](int64_t first, int64_t count, int64_t seen) {
    return matmul(attention_weights(job, first, count, seen, 0), rows_of(job.value, 0, seen));
  };
  Tensors operands = job.masks;
  operands.insert(operands.end(), {job.query, job.key, job.value});
  Shape batch;
  for (const Tensor& operand : operands) batch = broadcast_shapes(batch, batch_shape(operand));
  const int64_t block = std::max(fewest_queries, block_scores / std::max<int64_t>(1, element_count(batch) * keys));
  if (queries <= block || autograd::is_recorded(operands)) return attend(0, queries, keys);

  Tensor result = Tensor::uninitialized(concatenated(batch, {queries, job.value.size(-1)}), job.value.dtype());
  for (int64_t first = 0; first < queries; first += block) {
    const int64_t count = std::min(block, queries - first);
    const int64_t seen = job.is_causal && job.open_keys == 0 ? std::min(keys, first + count) : keys;
    cpu::copy(rows_of(result, first, count), attend(first, count, seen));
  }
  return result;
}

Quad usual_scale(int64_t features) { return 1 / math::sqrt(Quad(std::max<int64_t>(1, features))); }

void require_mask_dtype(const Tensor& mask, std::string_view name) {
  if (mask.dtype() != DType::boolean && !is_floating(mask.dtype()))
    fail(Fault::dtype, "`", name, "` must be bool or floating, not ", mask.dtype(), ".");
}

// Each head of the keys or values serves several of the query's.
Tensor repeated_heads(const Tensor& x, const Tensor& query) {
  if (x.rank() < 3 || query.rank() < 3 || x.size(-3) == 0 || query.size(-3) % x.size(-3) != 0)
    fail(Fault::shape, "the heads of shape ", x.shape(), " do not divide those of the query, ", query.shape(), ".");
  const Tensor heads = floor_divide(counting(query.size(-3)), std::max<int64_t>(1, query.size(-3) / x.size(-3)));
  return pick(x, slabs(x.shape(), heads, x.rank() - 3));
}

Tensor dot_product_attention(const Operand& query, const Operand& key, const Operand& value, const MaybeOperand& mask,
                             const Scalar& dropout_p, bool is_causal, const std::optional<Scalar>& scale,
                             bool enable_gqa) {
  for (const Operand& operand : {query, key, value}) require_dims(operand, 2);
  if (query.size(-1) != key.size(-1) || key.size(-2) != value.size(-2)) {
    fail(Fault::shape, "`query`, `key` and `value` must be [..., L, D], [..., S, D] and [..., S, V], not ",
         query.shape(), ", ", key.shape(), " and ", value.shape(), ".");
  }
  if (mask && is_causal) fail(Fault::argument, "give only one of `attn_mask` and `is_causal`.");
  const DType dtype = layer_dtype({query, key, value});
  const auto heads = [&](In x) { return enable_gqa ? repeated_heads(computed(x, dtype), query) : computed(x, dtype); };
  Attention job{computed(query, dtype),
                heads(key),
                heads(value),
                scale.value_or(usual_scale(query.size(-1))),
                dropout_p,
                is_causal};
  if (mask) {
    require_mask_dtype(*mask, "attn_mask");
    Tensor matrices = *mask;
    while (matrices.rank() < 2) matrices = unsqueeze(matrices, 0);
    const Shape scores{query.size(-2), key.size(-2)};
    if (!broadcasts_to({matrices.size(-2), matrices.size(-1)}, scores))
      fail(Fault::shape, "`attn_mask` has shape ", mask->shape(), ", which does not fit scores of shape ", scores, ".");
    job.masks = {matrices};
  }
  return cast(attended_values(job), dtype);
}

// Those of the query, the key and the value, from one parameter that holds them in turn.
Tensors thirds(const Tensor& packed, int64_t rank, std::string_view name) {
  if (packed.rank() != rank || packed.size(0) % 3 != 0) {
    fail(Fault::shape, "`", name, "` must have ", counted(rank, "dim"), " and three equal parts, not the shape ",
         packed.shape(), ".");
  }
  const int64_t size = packed.size(0) / 3;
  return {slice(packed, 0, 0, size), slice(packed, 0, size, size), slice(packed, 0, 2 * size, size)};
}

void require_sequences(const Tensor& query, const Tensor& key, const Tensor& value, int64_t embed_dim) {
  const int64_t rank = query.rank();
  if ((rank != 2 && rank != 3) || key.rank() != rank || value.rank() != rank) {
    fail(Fault::shape, "`query`, `key` and `value` must all have 3 dims, or 2 with no batch, and have ", rank, ", ",
         key.rank(), " and ", value.rank(), ".");
  }
  if (query.size(-1) != embed_dim)
    fail(Fault::shape, "`query` has ", counted(query.size(-1), "feature"), ", and `embed_dim` is ", embed_dim, ".");
  if (key.size(0) != value.size(0))
    fail(Fault::shape, "there are ", counted(key.size(0), "key"), " and ", counted(value.size(0), "value"), ".");
  if (rank == 3 && (key.size(1) != query.size(1) || value.size(1) != query.size(1))) {
    fail(Fault::shape, "`query`, `key` and `value` must have one batch size, and have ", query.size(1), ", ",
         key.size(1), " and ", value.size(1), ". Is `batch_first` right?");
  }
}

// For scores of shape [N, H, L, S].
Tensors head_masks(const MaybeOperand& attn_mask, const MaybeOperand& padding, const Shape& scores, bool batched) {
  Tensors masks;
  if (attn_mask) {
    require_mask_dtype(*attn_mask, "attn_mask");
    const Shape shared{scores[2], scores[3]};
    const Shape each{scores[0] * scores[1], scores[2], scores[3]};
    if (attn_mask->shape() != shared && attn_mask->shape() != each)
      fail(Fault::shape, "`attn_mask` must have shape ", shared, " or ", each, ", not ", attn_mask->shape(), ".");
    masks.push_back(attn_mask->rank() == 2 ? Tensor(*attn_mask) : reshape(*attn_mask, scores));
  }
  if (padding) {
    require_mask_dtype(*padding, "key_padding_mask");
    const Shape wanted = batched ? Shape{scores[0], scores[3]} : Shape{scores[3]};
    if (padding->shape() != wanted)
      fail(Fault::shape, "`key_padding_mask` must have shape ", wanted, ", not ", padding->shape(), ".");
    masks.push_back(reshape(*padding, {scores[0], 1, 1, scores[3]}));
  }
  return masks;
}

// The sequences are [L, N, E], and the heads [N, H, L, D]. The weights set D, so H D may be less than E.
class Heads {
 public:
  Heads(const Tensor& query, int64_t count)
      : batched_(query.rank() == 3), batch_(batched_ ? query.size(1) : 1), count_(count) {}

  bool batched() const { return batched_; }

  Tensor projected(const Tensor& sequence, const Tensor& weight, const MaybeOperand& bias) const {
    if (weight.rank() != 2 || weight.size(0) % count_ != 0)
      fail(Fault::shape, "a weight of shape ", weight.shape(), " does not divide into ", counted(count_, "head"), ".");
    const bool turned = lies_by_batch(sequence);
    const Tensor rows = widened(linear(turned ? transpose(sequence, 0, 1) : sequence, weight, bias));
    const int64_t features = weight.size(0) / count_;
    if (turned) return transpose(reshape(rows, {batch_, sequence.size(0), count_, features}), 1, 2);
    return permute(reshape(rows, {sequence.size(0), batch_, count_, features}), {1, 2, 0, 3});
  }

  // From [N H, S, D].
  Tensor given(const Tensor& heads, const Tensor& like, std::string_view name) const {
    if (heads.rank() != 3 || heads.size(0) != batch_ * count_ || heads.size(2) != like.size(3)) {
      fail(Fault::shape, "`", name, "` must have shape [", batch_ * count_, ", S, ", like.size(3), "], not ",
           heads.shape(), ".");
    }
    return reshape(cast(heads, like.dtype()), {batch_, count_, heads.size(1), heads.size(2)});
  }

  // With one more step at the end, which is the same in the whole batch.
  Tensor extended(const Tensor& heads, const Tensor& step) const {
    if (step.numel() != count_ * heads.size(3))
      fail(Fault::shape, "`bias_k` and `bias_v` must have shape [1, 1, ", count_ * heads.size(3), "].");
    const Tensor last = reshape(cast(step, heads.dtype()), {count_, 1, heads.size(3)});
    return cat({heads, broadcast_to(last, {batch_, count_, 1, heads.size(3)})}, 2);
  }

  // The result lies in memory as the query does.
  Tensor joined(const Tensor& heads, const Tensor& query, const Tensor& weight, const MaybeOperand& bias) const {
    const bool turned = lies_by_batch(query);
    const Tensor steps = turned ? transpose(heads, 1, 2) : permute(heads, {2, 0, 1, 3});
    Shape shape{steps.size(0), steps.size(1), count_ * heads.size(3)};
    if (!batched_) shape.erase(shape.begin() + 1);
    const Tensor result = linear(reshape(steps, shape), weight, bias);
    return turned ? transpose(result, 0, 1) : result;
  }

 private:
  // As the input of a layer with `batch_first` does. It then needs no copy.
  bool lies_by_batch(const Tensor& sequence) const { return batched_ && sequence.stride(1) > sequence.stride(0); }

  bool batched_;
  int64_t batch_;
  int64_t count_;
};

Value multi_head_attention(const Operand& query, const Operand& key, const Operand& value, int64_t embed_dim,
                           int64_t num_heads, const MaybeOperand& in_weight, const MaybeOperand& in_bias,
                           const MaybeOperand& bias_k, const MaybeOperand& bias_v, bool add_zero_attn,
                           const Scalar& dropout_p, const Operand& out_weight, const MaybeOperand& out_bias,
                           bool training, const MaybeOperand& padding, bool need_weights, const MaybeOperand& attn_mask,
                           bool separate, const MaybeOperand& q_weight, const MaybeOperand& k_weight,
                           const MaybeOperand& v_weight, const MaybeOperand& static_k, const MaybeOperand& static_v,
                           bool average, bool is_causal) {
  require_sequences(query, key, value, embed_dim);
  if (num_heads < 1) fail(Fault::argument, "`num_heads` must be at least 1, not ", num_heads, ".");
  if (separate ? !q_weight || !k_weight || !v_weight : !in_weight)
    fail(Fault::argument, "needs `in_proj_weight`, or else `use_separate_proj_weight` and all three of its weights.");
  if (bias_k.has_value() != bias_v.has_value()) fail(Fault::argument, "needs both `bias_k` and `bias_v`, or neither.");
  const Tensors weights = separate ? Tensors{*q_weight, *k_weight, *v_weight} : thirds(*in_weight, 2, "in_proj_weight");
  const Tensors biases = in_bias ? thirds(*in_bias, 1, "in_proj_bias") : Tensors();
  const DType dtype = layer_dtype({query, key, value, weights[0], weights[1], weights[2], out_weight});
  const Heads heads(query, num_heads);
  const auto projected = [&](In sequence, size_t i, std::string_view name) {
    if (weights[i].rank() == 2 && sequence.size(-1) != weights[i].size(1)) {
      fail(Fault::shape, "`", name, "` has ", counted(sequence.size(-1), "feature"), ", and its weight takes ",
           weights[i].size(1), ".");
    }
    return heads.projected(cast(sequence, dtype), weights[i], in_bias ? MaybeOperand(biases[i]) : std::nullopt);
  };
  Attention job{projected(query, 0, "query"), projected(key, 1, "key"),
                projected(value, 2, "value"), 1,
                training ? dropout_p : 0,     is_causal};
  job.scale = usual_scale(job.query.size(3));
  if (static_k) job.key = heads.given(*static_k, job.key, "static_k");
  if (static_v) job.value = heads.given(*static_v, job.value, "static_v");
  if (job.key.size(2) != job.value.size(2))
    fail(Fault::shape, "there are ", counted(job.key.size(2), "key"), " and ", counted(job.value.size(2), "value"),
         ".");
  job.masks = head_masks(attn_mask, padding, concatenated(batch_shape(job.query), {query.size(0), job.key.size(2)}),
                         heads.batched());
  job.hiding = true;
  const auto add_open_key = [&](In new_key, In new_value) {
    job.key = heads.extended(job.key, new_key);
    job.value = heads.extended(job.value, new_value);
    ++job.open_keys;
  };
  if (bias_k && bias_v) add_open_key(*bias_k, *bias_v);
  if (add_zero_attn)
    add_open_key(zeros({num_heads, job.key.size(3)}, dtype), zeros({num_heads, job.value.size(3)}, dtype));

  // As in PyTorch, a query that may see no key gives NaN if the weights are asked for, and otherwise attends to
  // nothing.
  Tensor shares = need_weights ? attention_weights(job, 0, query.size(0), job.key.size(2), Quad::nan()) : Tensor();
  const Tensor values = need_weights ? matmul(shares, job.value) : attended_values(job);
  if (need_weights) {
    if (average) shares = mean(shares, Dims{1});
    shares = cast(heads.batched() ? shares : select(shares, 0, 0), dtype);
  }
  return parts({"attn_output", "attn_output_weights"},
               {heads.joined(cast(values, dtype), query, out_weight, out_bias), shares});
}

const Family kAttention{
    {"nn.functional.scaled_dot_product_attention(query, key, value, attn_mask = none, dropout_p = 0.0, is_causal = "
     "false, scale = none, enable_gqa = false)",
     dot_product_attention, kAutocastNarrow | kRandom},
    {"nn.functional.multi_head_attention_forward(query, key, value, embed_dim_to_check, num_heads, in_proj_weight, "
     "in_proj_bias, bias_k, bias_v, add_zero_attn, dropout_p, out_proj_weight, out_proj_bias, training = true, "
     "key_padding_mask = none, need_weights = true, attn_mask = none, use_separate_proj_weight = false, q_proj_weight "
     "= none, k_proj_weight = none, v_proj_weight = none, static_k = none, static_v = none, average_attn_weights = "
     "true, is_causal = false)",
     multi_head_attention, kAutocastNarrow | kRandom},
};

}  // namespace
}  // namespace qt::ops
