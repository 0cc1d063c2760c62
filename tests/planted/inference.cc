// An inference engine's operators that check their inputs, so that only a valid case reaches a
// fault. Each has its constraint in the notation of rules, and its fault if it has one.
#include "inference.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace engine {
namespace {

bool same_dtype(const Tensor& a, const Tensor& b) { return a.scalar_type() == b.scalar_type(); }

template <class T>
bool all_within(const Tensor& tensor, double least, double most) {
  const Dense<T> values(tensor);
  return std::all_of(values.from(0), values.from(tensor.numel()),
                     [&](T value) { return value >= least && value <= most; });
}

// Operators that return nothing

// input: float[*batch, 2*d]; out: input.dtype[*batch, d].
// Fault: an input without gaps is taken for a row-major one.
void silu_and_mul(Tensor& out, const Tensor& input) {
  TORCH_CHECK(input.dim() >= 1 && input.size(-1) % 2 == 0, "input's last dimension must be even");
  const int64_t d = input.size(-1) / 2;
  std::vector<int64_t> shape = input.sizes().vec();
  shape.back() = d;
  TORCH_CHECK(out.sizes() == shape, "out must have shape ", shape, ", got ", out.sizes());
  TORCH_CHECK(same_dtype(out, input), "out and input must have the same dtype");
  const bool as_it_is = is_faulty() && input.is_non_overlapping_and_dense();
  const Tensor source = as_it_is ? input : input.contiguous();
  ENGINE_DISPATCH(input, "silu_and_mul", [&] {
    const scalar_t* x = source.data_ptr<scalar_t>();
    const Dense<scalar_t> y(out);
    for (int64_t row = 0; row < count_rows(out); ++row, x += 2 * d) {
      for (int64_t i = 0; i < d; ++i) y[row * d + i] = silu(x[i]) * x[d + i];
    }
    y.write_back();
  });
}

template <class T>
void normalize_row(T* y, const T* x, const T* weight, int64_t hidden, double epsilon) {
  double squares = 0;
  for (int64_t i = 0; i < hidden; ++i) squares += static_cast<double>(x[i]) * x[i];
  const double scale = 1 / std::sqrt(squares / hidden + epsilon);
  for (int64_t i = 0; i < hidden; ++i) y[i] = static_cast<float>(x[i] * scale) * weight[i];
}

// input, out: float[*batch, hidden]; weight: float[hidden]; epsilon > 0. Bare conditions.
void rms_norm(Tensor& out, const Tensor& input, const Tensor& weight, double epsilon) {
  TORCH_CHECK(out.sizes() == input.sizes());
  TORCH_CHECK(weight.dim() == 1);
  TORCH_CHECK(weight.size(0) == input.size(-1));
  TORCH_CHECK(epsilon > 0);
  const int64_t hidden = input.size(-1);
  ENGINE_DISPATCH(input, "rms_norm", [&] {
    const Dense<scalar_t> y(out), x(input), w(weight);
    for (int64_t at = 0; at < input.numel(); at += hidden)
      normalize_row(y.from(at), x.from(at), w.from(0), hidden, epsilon);
    y.write_back();
  });
}

// input, residual: float[tokens, hidden]; weight: float[hidden]; epsilon > 0. One check for all.
// Fault: a residual that is not contiguous is updated in a copy.
void fused_add_rms_norm(Tensor& input, Tensor& residual, const Tensor& weight, double epsilon) {
  TORCH_CHECK(input.dim() == 2 && residual.sizes() == input.sizes() && weight.dim() == 1 &&
                  weight.size(0) == input.size(1) && same_dtype(input, residual) &&
                  same_dtype(input, weight) && epsilon > 0,
              "fused_add_rms_norm: invalid arguments");
  const int64_t hidden = input.size(1);
  ENGINE_DISPATCH(input, "fused_add_rms_norm", [&] {
    const Dense<scalar_t> x(input), sum(residual), w(weight);
    for (int64_t i = 0; i < input.numel(); ++i) sum[i] += x[i];
    for (int64_t at = 0; at < input.numel(); at += hidden)
      normalize_row(x.from(at), sum.from(at), w.from(0), hidden, epsilon);
    x.write_back();
    if (!is_faulty() || residual.is_contiguous()) sum.write_back();
  });
}

struct Rotation {
  Dense<int64_t> positions;
  Dense<float> cache;
  int64_t pairs;
  int64_t head_size;
  bool is_neox;

  void check(const Tensor& heads, int64_t tokens, const char* name) const {
    TORCH_CHECK(heads.dim() == 2 && heads.size(0) == tokens, name,
                " and positions must have the same number of tokens");
    TORCH_CHECK(heads.size(1) % head_size == 0, name, "'s hidden size is no multiple of head_size");
    TORCH_CHECK(heads.scalar_type() == at::kFloat, name, " must be float32");
  }

  void turn(float* data, const Tensor& like) const {
    for (int64_t at = 0; at < like.numel(); at += head_size) {
      const float* cos = cache.from(positions[at / like.size(1)] * 2 * pairs);
      for (int64_t i = 0; i < pairs; ++i) {
        float& a = data[at + (is_neox ? i : 2 * i)];
        float& b = data[at + (is_neox ? pairs + i : 2 * i + 1)];
        const float turned = a * cos[i] - b * cos[pairs + i];
        b = b * cos[i] + a * cos[pairs + i];
        a = turned;
      }
    }
  }

  void apply(const Tensor& heads) const {
    const Dense<float> data(heads);
    turn(data.from(0), heads);
    data.write_back();
  }
};

// positions: int64[tokens] in 0..<length; query: float32[tokens, heads*head_size];
// key: float32[tokens, kv_heads*head_size] or none; cos_sin_cache: float32[length, 2*pairs], with
// 2*pairs <= head_size.
// Fault: a key without gaps is taken for a row-major one.
void rotary_embedding(const Tensor& positions, Tensor& query, const MaybeTensor& key,
                      int64_t head_size, const Tensor& cos_sin_cache, bool is_neox) {
  TORCH_CHECK(positions.dim() == 1, "positions must have shape [num_tokens]");
  TORCH_CHECK(head_size > 0, "head_size must be positive");
  TORCH_CHECK(cos_sin_cache.dim() == 2, "cos_sin_cache must be 2D");
  const int64_t rot_dim = cos_sin_cache.size(1);
  TORCH_CHECK(rot_dim % 2 == 0 && rot_dim <= head_size, "bad rotary dimension ", rot_dim);
  TORCH_CHECK(all_within<int64_t>(positions, 0, cos_sin_cache.size(0) - 1),
              "a position lies outside the cache");
  const Rotation rotation{Dense<int64_t>(positions), Dense<float>(cos_sin_cache), rot_dim / 2,
                          head_size, is_neox};
  rotation.check(query, positions.size(0), "query");
  if (key) rotation.check(*key, positions.size(0), "key");
  rotation.apply(query);
  if (!key) return;
  if (!is_faulty() || !key->is_non_overlapping_and_dense()) return rotation.apply(*key);
  rotation.turn(key->data_ptr<float>(), *key);
  key->unsafeGetTensorImpl()->bump_version();
}

// key, value: float[tokens, heads, size]; the caches: key.dtype[blocks, heads, block_size, size];
// slot_mapping: int64[tokens] in -1..<blocks*block_size. The rest of the caches keeps its values.
// Fault: value is read with key's strides.
void reshape_and_cache(const Tensor& key, const Tensor& value, Tensor& key_cache,
                       Tensor& value_cache, const Tensor& slot_mapping) {
  TORCH_CHECK(key.dim() == 3 && key_cache.dim() == 4);
  TORCH_CHECK(value.sizes() == key.sizes());
  TORCH_CHECK(value_cache.sizes() == key_cache.sizes());
  const int64_t heads = key.size(1), size = key.size(2), block_size = key_cache.size(2);
  TORCH_CHECK(key_cache.size(1) == heads && key_cache.size(3) == size);
  TORCH_CHECK(slot_mapping.dim() == 1 && slot_mapping.size(0) == key.size(0));
  TORCH_CHECK(all_within<int64_t>(slot_mapping, -1, key_cache.size(0) * block_size - 1));
  const Dense<int64_t> slots(slot_mapping);
  ENGINE_DISPATCH(key, "reshape_and_cache", [&] {
    const auto store = [&](const scalar_t* from, at::IntArrayRef step, const Dense<scalar_t>& to) {
      for (int64_t i = 0; i < key.numel(); ++i) {
        const int64_t token = i / size / heads, head = i / size % heads, slot = slots[token];
        if (slot < 0) continue;
        const int64_t row = (slot / block_size * heads + head) * block_size + slot % block_size;
        to[row * size + i % size] = from[token * step[0] + head * step[1] + i % size * step[2]];
      }
      to.write_back();
    };
    const Dense<scalar_t> keys(key_cache), values(value_cache);
    const scalar_t* value_data = value.data_ptr<scalar_t>();
    store(key.data_ptr<scalar_t>(), key.strides(), keys);
    store(value_data, (is_faulty() ? key : value).strides(), values);
  });
}

void check_paged_cache(const Tensor& query, const Tensor& key_cache, const Tensor& value_cache,
                       int64_t block_size) {
  TORCH_CHECK(query.dim() == 3, "query must be [num_seqs, num_heads, head_size]");
  TORCH_CHECK(key_cache.dim() == 4,
              "key_cache must be [num_blocks, num_kv_heads, block_size, head_size]");
  TORCH_CHECK(value_cache.sizes() == key_cache.sizes(), "the caches differ in shape");
  TORCH_CHECK(block_size > 0 && key_cache.size(2) == block_size,
              "Unsupported block size: ", block_size);
  TORCH_CHECK(key_cache.size(3) == query.size(2), "head size mismatch");
  TORCH_CHECK(key_cache.size(1) > 0 && query.size(1) % key_cache.size(1) == 0,
              "num_heads must be divisible by num_kv_heads");
}

void check_block_tables(const Tensor& block_tables, const Tensor& seq_lens, int64_t seqs,
                        const Tensor& cache) {
  TORCH_CHECK(block_tables.scalar_type() == at::kInt, "block_tables must be int32");
  TORCH_CHECK(seq_lens.scalar_type() == at::kInt, "seq_lens must be int32");
  TORCH_CHECK(block_tables.dim() == 2 && block_tables.size(0) == seqs);
  TORCH_CHECK(seq_lens.dim() == 1 && seq_lens.size(0) == seqs);
  TORCH_CHECK(all_within<int32_t>(block_tables, 0, cache.size(0) - 1), "invalid block number");
  TORCH_CHECK(all_within<int32_t>(seq_lens, 0, block_tables.size(1) * cache.size(2)),
              "a sequence is longer than its block table");
}

// One step of a softmax-weighted mean, which never holds all the scores.
struct RunningSoftmax {
  float largest = -INFINITY;
  float total = 0;

  void add(float score, const float* value, float* mean, int64_t size) {
    const bool first = total == 0;
    const float top = std::max(largest, score), weight = std::exp(score - top);
    total = total * std::exp(largest - top) + weight;
    largest = top;
    for (int64_t i = 0; i < size; ++i)
      mean[i] = first ? value[i] : mean[i] + (value[i] - mean[i]) * weight / total;
  }
};

// query, out: float32[seqs, group*kv_heads, size];
// the caches: float32[blocks, kv_heads, block_size, size];
// block_tables: int32[seqs, width] in 0..<blocks; seq_lens: int32[seqs] in 0..width*block_size;
// alibi_slopes: float32[group*kv_heads] or none.
// Fault: a sequence of length 0 gets what the scratch buffer held.
void paged_attention(Tensor& out, const Tensor& query, const Tensor& key_cache,
                     const Tensor& value_cache, double scale, const Tensor& block_tables,
                     const Tensor& seq_lens, int64_t block_size, const MaybeTensor& alibi_slopes) {
  check_paged_cache(query, key_cache, value_cache, block_size);
  check_block_tables(block_tables, seq_lens, query.size(0), key_cache);
  const int64_t heads = query.size(1), size = query.size(2), kv_heads = key_cache.size(1);
  TORCH_CHECK(out.sizes() == query.sizes() && same_dtype(out, query), "out must be like query");
  TORCH_CHECK(!alibi_slopes || (alibi_slopes->dim() == 1 && alibi_slopes->size(0) == heads),
              "alibi_slopes needs one slope per head");
  const Tensor scratch = is_faulty() ? at::empty(query.sizes()) : at::zeros(query.sizes());
  const Dense<float> q(query), keys(key_cache), values(value_cache), mean(scratch);
  const Dense<float> slopes(alibi_slopes ? *alibi_slopes : at::zeros({heads}));
  const Dense<int32_t> tables(block_tables), lengths(seq_lens);
  for (int64_t at = 0; at < query.numel(); at += size) {
    const int64_t seq = at / size / heads, head = at / size % heads;
    RunningSoftmax softmax;
    for (int64_t t = 0; t < lengths[seq]; ++t) {
      const int64_t block = tables[seq * block_tables.size(1) + t / block_size];
      const int64_t page = block * kv_heads + head / (heads / kv_heads);
      const int64_t row = (page * block_size + t % block_size) * size;
      const float dot = std::inner_product(q.from(at), q.from(at + size), keys.from(row), 0.0F);
      const float score = dot * scale + slopes[head] * (t + 1 - lengths[seq]);
      softmax.add(score, values.from(row), mean.from(at), size);
    }
  }
  out.copy_(scratch);
  out.unsafeGetTensorImpl()->bump_version();
}

// input: float[*shape]; out: int8[*shape]; scale: one positive float32.
// Fault: into a contiguous out, the last store of four bytes is made whole.
void scaled_int8_quant(Tensor& out, const Tensor& input, const Tensor& scale) {
  TORCH_CHECK(out.scalar_type() == at::kChar, "out must be int8");
  TORCH_CHECK(out.sizes() == input.sizes(), "shape mismatch");
  TORCH_CHECK(scale.numel() == 1);
  const float step = Dense<float>(scale)[0];
  TORCH_CHECK(step > 0, "scale must be positive");
  const int64_t count = input.numel();
  const int64_t stored = is_faulty() && out.is_contiguous() ? round_up(count, 4) : count;
  ENGINE_DISPATCH(input, "scaled_int8_quant", [&] {
    const Dense<scalar_t> x(input);
    const Dense<int8_t> y(out);
    for (int64_t i = 0; i < stored; ++i) {
      const float level = std::nearbyint(x[std::min(i, count - 1)] / step);
      y[i] = static_cast<int8_t>(std::fmin(std::fmax(level, -128.0F), 127.0F));
    }
    y.write_back();
  });
}

// Operators that return their results

void rotate_halves(const Tensor& x, const Tensor& cos, const Tensor& sin, bool reads_new_half) {
  TORCH_CHECK(x.dim() == 3, "x must be 3-dimensional, got ", x.dim());
  TORCH_CHECK(cos.dim() == 2 && cos.size(0) == x.size(0), "cos must have a row for each token");
  TORCH_CHECK(cos.size(1) * 2 == x.size(2), "cos must be half as wide as a head");
  TORCH_CHECK(sin.sizes() == cos.sizes(), "sin and cos must have the same shape");
  const Dense<float> data(x), c(cos), s(sin);
  const int64_t half = cos.size(1);
  for (int64_t row = 0; row < count_rows(x); ++row) {
    float* head = data.from(row * 2 * half);
    for (int64_t i = 0, angle = row / x.size(1) * half; i < half; ++i, ++angle) {
      const float old = head[i];
      head[i] = old * c[angle] - head[half + i] * s[angle];
      head[half + i] = head[half + i] * c[angle] + (reads_new_half ? head[i] : old) * s[angle];
    }
  }
  data.write_back();
}

// x: float32[tokens, heads, size]; cos, sin: float32[tokens, size/2].
// Fault: in place, the second half is computed from the new first half.
Tensor apply_rope(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  Tensor result = x.clone(at::MemoryFormat::Contiguous);
  rotate_halves(result, cos, sin, false);
  return result;
}
Tensor& apply_rope_(Tensor& x, const Tensor& cos, const Tensor& sin) {
  rotate_halves(x, cos, sin, is_faulty());
  return x;
}

// hidden: float[tokens, num_heads*head_size].
Tensor split_heads(const Tensor& hidden, int64_t num_heads, int64_t head_size) {
  TORCH_CHECK(num_heads > 0 && num_heads <= 256 && head_size > 0 && head_size <= 512);
  TORCH_CHECK(hidden.dim() == 2);
  TORCH_CHECK(hidden.size(1) == num_heads * head_size);
  const int64_t tokens = hidden.size(0);
  Tensor result = at::empty({num_heads, tokens, head_size}, hidden.options());
  ENGINE_DISPATCH(hidden, "split_heads", [&] {
    const Dense<scalar_t> x(hidden), y(result);
    for (int64_t row = 0; row < tokens * num_heads; ++row) {
      const int64_t target = row % num_heads * tokens + row / num_heads;
      std::copy_n(x.from(row * head_size), head_size, y.from(target * head_size));
    }
  });
  return result;
}

// input: float16[m, k]; weight: float16[n, k]; bias: float16[n] or none; k is a multiple of 8.
// Fault: a bias is read as if its stride were 1.
Tensor linear_fp16(const Tensor& input, const Tensor& weight, const MaybeTensor& bias) {
  TORCH_CHECK(input.scalar_type() == at::kHalf && same_dtype(input, weight), "only fp16 is built");
  TORCH_CHECK(input.dim() == 2 && weight.dim() == 2, "expected matrices");
  const int64_t m = input.size(0), n = weight.size(0), k = input.size(1);
  TORCH_CHECK(weight.size(1) == k, "inner sizes differ: ", k, " and ", weight.size(1));
  TORCH_CHECK(k % 8 == 0, "K must be a multiple of 8, got ", k);
  TORCH_CHECK(!bias || (bias->dim() == 1 && bias->size(0) == n), "bias must have N elements");
  const at::Half* offsets = bias ? bias->data_ptr<at::Half>() : nullptr;
  const int64_t step = bias && !is_faulty() ? bias->stride(0) : 1;
  Tensor result = at::empty({m, n}, input.options());
  const Dense<at::Half> x(input), w(weight), y(result);
  for (int64_t at = 0; at < m * n; ++at) {
    float sum = offsets != nullptr ? static_cast<float>(offsets[at % n * step]) : 0;
    for (int64_t i = 0; i < k; ++i)
      sum += static_cast<float>(x[at / n * k + i]) * w[at % n * k + i];
    y[at] = sum;
  }
  return result;
}

// codes: uint8[rows, 8*_] in 0..15. Bare conditions.
Tensor pack_int4(const Tensor& codes) {
  TORCH_CHECK(codes.dim() == 2);
  TORCH_CHECK(codes.dtype() == at::kByte);
  TORCH_CHECK((codes.size(1) & 7) == 0);
  TORCH_CHECK(all_within<uint8_t>(codes, 0, 15));
  Tensor result = at::zeros({codes.size(0), codes.size(1) / 8}, at::kInt);
  const Dense<uint8_t> nibbles(codes);
  const Dense<int32_t> words(result);
  for (int64_t i = 0; i < codes.numel(); ++i) words[i / 8] |= nibbles[i] << (i % 8 * 4);
  return result;
}

// input: float32[*batch, n]; bias: float32[n] or none; activation: relu|gelu|silu, which the
// message does not list.
// Fault: out= drops the bias.
Tensor bias_act(const Tensor& input, const MaybeTensor& bias, const std::string& activation) {
  float (*function)(float) = nullptr;
  if (activation == "relu") function = [](float x) { return x < 0 ? 0 : x; };
  if (activation == "gelu") function = gelu;
  if (activation == "silu") function = silu;
  TORCH_CHECK(function != nullptr, "Unsupported activation: ", activation);
  const int64_t n = input.size(-1);
  TORCH_CHECK(!bias || (bias->dim() == 1 && bias->size(0) == n), "bias does not match input");
  Tensor result = at::empty(input.sizes());
  const Dense<float> x(input), b(bias ? *bias : at::zeros({n})), y(result);
  for (int64_t i = 0; i < input.numel(); ++i) y[i] = function(x[i] + b[i % n]);
  return result;
}
Tensor& bias_act_out(const Tensor& input, const MaybeTensor& bias, const std::string& activation,
                     Tensor& out) {
  Tensor result = bias_act(input, bias, activation);
  if (is_faulty()) result = bias_act(input, std::nullopt, activation);
  TORCH_CHECK(same_dtype(out, result), "out must be float32");
  if (out.sizes() != result.sizes()) out.resize_(result.sizes());
  out.copy_(result);
  out.unsafeGetTensorImpl()->bump_version();
  return out;
}

// values: float32[rows, width]; offsets: int32[n + 1], sorted from 0 to rows; weights: float32[n];
// combiner: total|average|sqrtn, which the message lists.
// Fault: under sqrtn, an empty segment's row is not written.
Tensor segment_pool(const Tensor& values, const Tensor& offsets, const Tensor& weights,
                    const std::string& combiner) {
  TORCH_CHECK(combiner == "total" || combiner == "average" || combiner == "sqrtn",
              "combiner must be one of 'total', 'average' or 'sqrtn', but got '", combiner, "'");
  TORCH_CHECK(values.dim() == 2 && offsets.dim() == 1 && weights.dim() == 1, "wrong rank");
  const int64_t n = weights.size(0), width = values.size(1);
  TORCH_CHECK(offsets.size(0) == n + 1, "expected ", n + 1, " offsets, got ", offsets.size(0));
  const Dense<int32_t> starts(offsets);
  TORCH_CHECK(starts[0] == 0, "offsets must start at 0");
  TORCH_CHECK(std::is_sorted(starts.from(0), starts.from(n + 1)), "offsets must not decrease");
  TORCH_CHECK(starts[n] == values.size(0), "the last offset must be the number of rows");
  Tensor result = at::empty({n, width});
  const Dense<float> x(values), w(weights), y(result);
  for (int64_t at = 0; at < n * width; ++at) {
    const int64_t segment = at / width, count = starts[segment + 1] - starts[segment];
    if (is_faulty() && count == 0 && combiner == "sqrtn") continue;
    float sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += x[(starts[segment] + i) * width + at % width];
    const float power = combiner == "total" ? 0 : combiner == "average" ? 1 : 0.5F;
    y[at] = count == 0 ? 0 : w[segment] * sum / std::pow(static_cast<float>(count), power);
  }
  return result;
}

// scores: float32[batch, n]; lengths: int32[batch] in 1..n.
Tensor masked_softmax(const Tensor& scores, const Tensor& lengths) {
  TORCH_CHECK(scores.dim() == 2, "scores must be a 2D tensor");
  TORCH_CHECK(lengths.dtype() == at::kInt, "lengths must have dtype int32");
  TORCH_CHECK(lengths.dim() == 1 && lengths.size(0) == scores.size(0), "batch size mismatch");
  const int64_t n = scores.size(1);
  TORCH_CHECK(all_within<int32_t>(lengths, 1, n), "lengths must be between 1 and ", n);
  Tensor result = at::zeros(scores.sizes());
  const Dense<float> x(scores), y(result);
  const Dense<int32_t> length(lengths);
  for (int64_t row = 0; row < scores.size(0); ++row) {
    const int64_t begin = row * n, end = begin + length[row];
    const float largest = *std::max_element(x.from(begin), x.from(end));
    float total = 0;
    for (int64_t i = begin; i < end; ++i) total += y[i] = std::exp(x[i] - largest);
    for (int64_t i = begin; i < end; ++i) y[i] /= total;
  }
  return result;
}

// probs: float32[batch, vocabulary] probabilities; top_p in 0<..1.
// Fault: it sorts a contiguous input itself, and not a copy.
Tensor nucleus_size(const Tensor& probs, double top_p) {
  TORCH_CHECK(probs.dim() == 2, "probs must be [batch, vocabulary]");
  TORCH_CHECK(top_p > 0 && top_p <= 1, "top_p must be in (0, 1], got ", top_p);
  TORCH_CHECK(all_within<float>(probs, 0, 1), "probs holds inf, nan or an element outside [0, 1]");
  const int64_t n = probs.size(1);
  const Dense<float> p(is_faulty() ? probs : probs.clone(at::MemoryFormat::Contiguous));
  for (int64_t row = 0; row < probs.size(0); ++row) {
    const double total = std::accumulate(p.from(row * n), p.from(row * n + n), 0.0);
    TORCH_CHECK(std::abs(total - 1) < 1e-3, "each row of probs must sum to 1");
  }
  Tensor result = at::zeros({probs.size(0)}, at::kLong);
  const Dense<int64_t> kept(result);
  for (int64_t row = 0; row < probs.size(0); ++row) {
    std::sort(p.from(row * n), p.from(row * n + n), std::greater<>());
    for (double mass = 0; kept[row] < n && mass < top_p;) mass += p[row * n + kept[row]++];
  }
  return result;
}

// experts: float32[*shape], at least two; gates: as many numbers.
// Fault: from the third on, an expert without gaps is taken for a row-major one.
Tensor mix_experts(at::TensorList experts, at::ArrayRef<double> gates) {
  TORCH_CHECK(experts.size() >= 2, "expected at least two experts");
  TORCH_CHECK(gates.size() == experts.size(), "expected ", experts.size(), " gates");
  Tensor result = at::zeros(experts[0].sizes());
  const Dense<float> y(result);
  for (size_t e = 0; e < experts.size(); ++e) {
    TORCH_CHECK(experts[e].sizes() == result.sizes(), "expert ", e, " has another shape");
    const bool as_it_is = is_faulty() && e >= 2 && experts[e].is_non_overlapping_and_dense();
    const Tensor source = as_it_is ? experts[e] : experts[e].contiguous();
    const float* x = source.data_ptr<float>();
    for (int64_t i = 0; i < result.numel(); ++i) y[i] += gates[e] * x[i];
  }
  return result;
}

// image: float32[channels, height, width]; margins: four numbers from 0 that leave a pixel.
Tensor crop(const Tensor& image, at::IntArrayRef margins) {
  TORCH_CHECK(image.dim() == 3);
  TORCH_CHECK(margins.size() == 4);
  TORCH_CHECK(*std::min_element(margins.begin(), margins.end()) >= 0);
  const int64_t top = margins[0], bottom = margins[1], left = margins[2], right = margins[3];
  TORCH_CHECK(top < image.size(1) - bottom && left < image.size(2) - right);
  const int64_t height = image.size(1) - top - bottom, width = image.size(2) - left - right;
  Tensor result = at::empty({image.size(0), height, width});
  const Dense<float> x(image), y(result);
  for (int64_t row = 0; row < count_rows(result); ++row) {
    const int64_t source = row / height * image.size(1) + top + row % height;
    std::copy_n(x.from(source * image.size(2) + left), width, y.from(row * width));
  }
  return result;
}

int64_t count_windows(const Tensor& input, int64_t window) {
  TORCH_CHECK(input.dim() == 2, "input must be [batch, length]");
  TORCH_CHECK(window >= 1 && window <= input.size(1), "window must be from 1 to the length");
  return input.size(1) / window;
}

// input: float32[batch, length]; window in 1..length.
std::tuple<Tensor, Tensor> window_max(const Tensor& input, int64_t window) {
  const int64_t windows = count_windows(input, window);
  const Tensor output = at::empty({input.size(0), windows});
  const Tensor indices = at::empty(output.sizes(), at::kLong);
  const Dense<float> x(input), y(output);
  const Dense<int64_t> where(indices);
  for (int64_t at = 0; at < output.numel(); ++at) {
    const float* row = x.from(at / windows * input.size(1));
    const float* begin = row + at % windows * window;
    where[at] = std::max_element(begin, begin + window) - row;
    y[at] = row[where[at]];
  }
  return {output, indices};
}

// grad_output: float32[batch, length/window]; indices: as window_max gave them, each in its window.
// Fault: the elements after the last whole window are not written.
Tensor window_max_backward(const Tensor& grad_output, const Tensor& input, int64_t window,
                           const Tensor& indices) {
  const int64_t windows = count_windows(input, window);
  TORCH_CHECK(grad_output.sizes() == at::IntArrayRef({input.size(0), windows}) &&
                  indices.sizes() == grad_output.sizes() && same_dtype(grad_output, input),
              "grad_output and indices do not match the forward pass");
  Tensor grad_input = is_faulty() ? at::empty(input.sizes()) : at::zeros(input.sizes());
  const Dense<float> dy(grad_output), dx(grad_input);
  const Dense<int64_t> where(indices);
  for (int64_t at = 0; at < indices.numel(); ++at) {
    const int64_t row = at / windows * input.size(1), begin = at % windows * window;
    TORCH_CHECK(where[at] >= begin && where[at] < begin + window, "invalid index ", where[at]);
    for (int64_t i = begin; i < begin + window; ++i) dx[row + i] = i == where[at] ? dy[at] : 0;
  }
  return grad_input;
}

}  // namespace

TORCH_LIBRARY(engine, m) {
  define(m, "silu_and_mul(Tensor(a!) out, Tensor input) -> ()", silu_and_mul);
  define(m, "rms_norm(Tensor! out, Tensor input, Tensor weight, float epsilon) -> ()", rms_norm);
  define(m,
         "fused_add_rms_norm(Tensor! input, Tensor! residual, Tensor weight, float epsilon) -> ()",
         fused_add_rms_norm);
  define(m,
         "rotary_embedding(Tensor positions, Tensor(a!) query, Tensor(b!)? key, int head_size, "
         "Tensor cos_sin_cache, bool is_neox) -> ()",
         rotary_embedding);
  define(m,
         "reshape_and_cache(Tensor key, Tensor value, Tensor(a!) key_cache, "
         "Tensor(b!) value_cache, Tensor slot_mapping) -> ()",
         reshape_and_cache);
  define(m,
         "paged_attention(Tensor(a!) out, Tensor query, Tensor key_cache, Tensor value_cache, "
         "float scale, Tensor block_tables, Tensor seq_lens, int block_size, Tensor? alibi_slopes) "
         "-> ()",
         paged_attention);
  define(m, "scaled_int8_quant(Tensor(a!) out, Tensor input, Tensor scale) -> ()",
         scaled_int8_quant);
  define(m, "apply_rope(Tensor x, Tensor cos, Tensor sin) -> Tensor", apply_rope);
  define(m, "apply_rope_(Tensor(a!) x, Tensor cos, Tensor sin) -> Tensor(a!)", apply_rope_);
  define(m, "split_heads(Tensor hidden, int num_heads, int head_size) -> Tensor", split_heads);
  define(m, "linear_fp16(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear_fp16);
  define(m, "pack_int4(Tensor codes) -> Tensor", pack_int4);
  define(m, "bias_act(Tensor input, Tensor? bias, str activation) -> Tensor", bias_act);
  define(
      m,
      "bias_act.out(Tensor input, Tensor? bias, str activation, *, Tensor(a!) out) -> Tensor(a!)",
      bias_act_out);
  define(m, "segment_pool(Tensor values, Tensor offsets, Tensor weights, str combiner) -> Tensor",
         segment_pool);
  define(m, "masked_softmax(Tensor scores, Tensor lengths) -> Tensor", masked_softmax);
  define(m, "nucleus_size(Tensor probs, float top_p) -> Tensor", nucleus_size);
  define(m, "mix_experts(Tensor[] experts, float[] gates) -> Tensor", mix_experts);
  define(m, "crop(Tensor image, int[] margins) -> Tensor", crop);
  define(m, "window_max(Tensor input, int window) -> (Tensor, Tensor)", window_max);
  define(m,
         "window_max_backward(Tensor grad_output, Tensor input, int window, Tensor indices) "
         "-> Tensor",
         window_max_backward);
}

}  // namespace engine
