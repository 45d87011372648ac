#pragma once

#include "reference/recurrent_kernels.hpp"

namespace assay::reference {

/// Implements Operations with the shared kernels. A `Device` supplies the rest:
/// - name(), rows_at_once() and expect(next), as in Operations;
/// - allocate(bytes), upload(data, bytes) and download(to, from, bytes);
/// - place(matrix), which returns the matrix with its bytes on the device;
/// - run(items, kernel), product(x, rows, matrix, out) and attend(queries, keys, values, starts, how, out).
template <typename Real, typename Device>
class DeviceOperations final : public Operations {
public:
  std::string device() const override { return m_device.name(); }
  Index rows_at_once() const override { return m_device.rows_at_once(); }
  void expect(const Bytes& next) override { m_device.expect(next); }

  Values zeros(Index rows, Index columns) override {
    const Values out = make(rows, columns);
    m_device.run(rows, kernels::Zero<Real>{view(out)});
    return out;
  }

  std::vector<double> to_host(const Values& x) override {
    std::vector<Real> own(x.rows * x.columns);
    m_device.download(own.data(), x.data.get(), own.size() * sizeof(Real));
    return {own.begin(), own.end()};
  }

  Values decode(const Matrix& weights) override {
    const Values out = make(weights.rows, weights.columns);
    const kernels::Decode<Real> kernel{m_device.place(weights), view(out)};
    m_device.run(kernel.items(), kernel);
    return out;
  }

  Values product(const Values& x, const Matrix& weights) override {
    const Values out = make(x.rows, weights.rows);
    m_device.product(view(x), x.rows, m_device.place(weights), view(out));
    return out;
  }

  void blend(Values& x, const Values& y, Blend how) override {
    m_device.run(x.rows, kernels::Mix<Real>{view(x), view(y), y.rows == 1, how});
  }

  void round(Values& x, Cut cut) override {
    const Index width = cut.block > 0 ? cut.block : x.columns;
    m_device.run(x.rows * x.columns / width, kernels::Round<Real>{view(x, width), cut});
  }

  Values norm(const Values& x, Index group, const Values& weight, double offset, double epsilon) override {
    const Values out = make(x.rows, x.columns);
    m_device.run(x.rows * x.columns / group,
                 kernels::Normalize<Real>{view(x, group), view(out, group), view(weight).data,
                                          static_cast<Real>(offset), static_cast<Real>(epsilon)});
    return out;
  }

  Values columns(const Values& x, Index first, Index width, Index period) override {
    const Values out = make(x.rows, x.columns / period * width);
    m_device.run(x.rows * x.columns / period,
                 kernels::Copy<Real>{{view(x).data + first, period}, view(out, width), nullptr});
    return out;
  }

  void paste(Values& x, const Values& y, Index first, Index width, Index period) override {
    m_device.run(x.rows * x.columns / period,
                 kernels::Paste<Real>{view(y, width), {view(x).data + first, period}});
  }

  Values gather(const Values& x, std::span<const int> rows) override {
    const Values out = make(std::ssize(rows), x.columns);
    m_device.run(out.rows, kernels::Copy<Real>{view(x), view(out), upload(rows).get()});
    return out;
  }

  void scatter(Values& x, const Values& y, std::span<const int> rows,
               std::span<const double> weights) override {
    m_device.run(y.rows, kernels::Scatter<Real>{view(x), view(y), upload(rows).get(), upload(weights).get()});
  }

  Values dots(const Values& x, const Values& y, std::span<const int> rows) override {
    const Values out = make(y.rows, 1);
    m_device.run(y.rows, kernels::Dot<Real>{view(x), view(y), upload(rows).get(), view(out).data});
    return out;
  }

  Values turns(std::span<const int> positions, std::span<const double> frequencies,
               double magnitude) override {
    const Values out = make(std::ssize(positions), 2 * std::ssize(frequencies));
    m_device.run(out.rows, kernels::Turns<Real>{upload(positions).get(), upload(frequencies).get(), magnitude,
                                                view(out)});
    return out;
  }

  void rotate(Values& x, const Values& turns, int head_size, bool adjacent) override {
    m_device.run(x.rows, kernels::Rotate<Real>{view(x), view(turns), head_size, adjacent});
  }

  Values attend(const Values& queries, const Values& keys, const Values& values, const Starts& starts,
                const Attending& how) override {
    const Values out = make(queries.rows, queries.columns);
    m_device.attend(view(queries), view(keys), view(values), starts, how, view(out));
    return out;
  }

  Values convolve(const Values& x, const Values& taps, const Values& bias, const Starts& starts) override {
    std::vector<int> positions;
    for (std::size_t sequence = 1; sequence < starts.size(); ++sequence) {
      for (int row = starts[sequence - 1]; row < starts[sequence]; ++row) {
        positions.push_back(row - starts[sequence - 1]);
      }
    }
    const Values out = make(x.rows, x.columns);
    m_device.run(x.rows, kernels::Convolve<Real>{view(x), view(taps), view(bias).data,
                                                 upload<int>(positions).get(), view(out)});
    return out;
  }

  Values recur(const RecurrenceInputs& inputs, const Starts& starts, const Recurrence& shape) override {
    const auto& [mixed, strength, decay, rate] = inputs;
    const Values out = make(mixed.rows, Index{shape.value_heads} * shape.value_size);
    const Values states = make((std::ssize(starts) - 1) * out.columns, shape.key_size);
    m_device.run(mixed.rows, kernels::PrepareRecurrence<Real>{view(mixed), view(strength), view(decay),
                                                              view(rate).data, shape});
    m_device.run(states.rows,
                 kernels::Recur<Real>{view(mixed), view(strength), view(decay), upload<int>(starts).get(),
                                      shape, view(states), view(out)});
    return out;
  }

  Values scan(const ScanInputs& inputs, const Starts& starts, const Recurrence& shape) override {
    const auto& [mixed, steps, rate, skip] = inputs;
    const Values out = make(mixed.rows, Index{shape.value_heads} * shape.value_size);
    const Values states = make((std::ssize(starts) - 1) * out.columns, shape.key_size);
    const Values decay = make(steps.rows, steps.columns);
    m_device.run(mixed.rows, kernels::PrepareScan<Real>{view(steps), view(rate).data, shape, view(decay)});
    m_device.run(states.rows, kernels::Scan<Real>{view(mixed), view(steps), view(decay), view(skip).data,
                                                  upload<int>(starts).get(), shape, view(states), view(out)});
    return out;
  }

  void tally(Values& tally, Values& logits, Index first_id, double cap) override {
    m_device.run(logits.rows,
                 kernels::Tally<Real>{view(tally), view(logits), first_id, static_cast<Real>(cap)});
  }

private:
  static kernels::Rows<Real> view(const Values& x, Index width = 0) {
    return {static_cast<Real*>(x.data.get()), width > 0 ? width : x.columns};
  }

  Values make(Index rows, Index columns) {
    return {m_device.allocate(rows * columns * sizeof(Real)), rows, columns, sizeof(Real)};
  }

  template <typename T>
  std::shared_ptr<const T> upload(std::span<const T> items) {
    return std::static_pointer_cast<const T>(m_device.upload(items.data(), items.size_bytes()));
  }

  Device m_device;
};

} // namespace assay::reference
