// Drives a fabric's RTL for Loom: the master of its configuration port, and the far end of its memory ports.
// It works through loom_bench.sv. MEMORY_PORTS and ID_BITS are defined on the command line.
// simulation/src/rtl/harness.rs is the other side.
#include <chrono>
#include <deque>
#include <memory>
#include <vector>

#include "Vtop.h"
#include "common.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

enum Order { WRITE, READ, LAUNCH };

using Clock = std::chrono::steady_clock;

struct Reply {
  uint64_t due, id, data;
};

// Verilator gives a port one of several types, by its width. All keep their bits from the lowest up.
template <typename Port> uint64_t field(const Port &port, int index, int bits) {
  const auto *bytes = reinterpret_cast<const uint8_t *>(&port);
  uint64_t value = 0;
  for (int bit = 0, at = index * bits; bit < bits; bit++, at++) value |= uint64_t(bytes[at / 8] >> at % 8 & 1) << bit;
  return value;
}

template <typename Port> void set_field(Port &port, int index, int bits, uint64_t value) {
  auto *bytes = reinterpret_cast<uint8_t *>(&port);
  for (int bit = 0, at = index * bits; bit < bits; bit++, at++)
    bytes[at / 8] = (bytes[at / 8] & ~(1 << at % 8)) | (value >> bit & 1) << at % 8;
}

class Bench {
public:
  explicit Bench([[maybe_unused]] const char *waveform) {
    // Whatever the reset leaves alone starts as noise, as in silicon.
    context.randReset(2);
    context.randSeed(1);
    context.traceEverOn(VM_TRACE);
    top = std::make_unique<Vtop>(&context);
#if VM_TRACE
    top->trace(&trace, 2);
    trace.open(waveform);
#endif
    top->clk = top->grant = top->next_reset_n = top->next_write = top->next_read = 0;
    top->eval();
    for (int i = 0; i < 4; i++) tick();
    top->next_reset_n = 1;
    grant();
    is_reset = true;
  }

  // Gives the response.
  uint64_t write(uint64_t address, uint64_t data) {
    top->next_address = address;
    top->next_data = data;
    top->next_write = 1;
    while (!top->axi_awready) tick();
    top->next_write = 0;
    do tick();
    while (!top->axi_bvalid);
    return top->axi_bresp;
  }

  // Gives the response above the data.
  uint64_t read(uint64_t address) {
    top->next_address = address;
    top->next_read = 1;
    while (!top->axi_arready) tick();
    top->next_read = 0;
    do tick();
    while (!top->axi_rvalid);
    return uint64_t(top->axi_rresp) << 32 | top->axi_rdata;
  }

  // Runs a launch that has been started, for at most this many cycles. Gives the nanoseconds spent in the model.
  uint64_t run(uint64_t limit) {
    evaluating = {};
    for (uint64_t begun = cycle; !top->done && cycle - begun <= limit;) {
      tick();
      // Loom hears something now and then, so that it can stop.
      if (cycle % 256 == 0) ask({});
    }
    for (auto &own : replies) own.clear();
    return std::chrono::nanoseconds(evaluating).count();
  }

private:
  void evaluate() {
    auto began = Clock::now();
    top->eval();
    evaluating += Clock::now() - began;
  }

  void dump([[maybe_unused]] int half) {
#if VM_TRACE
    trace.dump(1000 * cycle + 500 * half);
#endif
  }

  // Sends the requests of a cycle. The answer is a delay and a value for each.
  std::vector<uint64_t> ask(const std::vector<uint64_t> &requests) {
    send(requests.size() + 1);
    for (uint64_t number : requests) send(number);
    fflush(stdout);
    std::vector<uint64_t> answer(requests.size() / 3 * 2);
    for (uint64_t &number : answer)
      if (!receive(number)) exit(0);
    return answer;
  }

  void grant() {
    top->grant = 1;
    evaluate();
    top->grant = 0;
  }

  void tick() {
    if (is_reset) serve();
    for (int port = 0; port < MEMORY_PORTS; port++) {
      bool is_due = !replies[port].empty() && replies[port].front().due <= cycle + 1;
      set_field(top->next_reply_valid, port, 1, is_due);
      if (!is_due) continue;
      set_field(top->next_reply_id, port, ID_BITS, replies[port].front().id);
      set_field(top->next_reply_data, port, 64, replies[port].front().data);
      replies[port].pop_front();
    }
    dump(0);
    top->clk = 0;
    evaluate();
    dump(1);
    top->clk = 1;
    evaluate();
    cycle++;
  }

  // A delay of zero says that the memory is not ready.
  void serve() {
    std::vector<uint64_t> requests;
    std::vector<int> ports;
    for (int port = 0; port < MEMORY_PORTS; port++) {
      if (!field(top->memory_valid, port, 1)) continue;
      uint64_t kind = field(top->memory_is_store, port, 1) << 3 | field(top->memory_size, port, 3);
      requests.insert(requests.end(), {field(top->memory_id, port, ID_BITS) << 4 | kind,
                                       field(top->memory_address, port, 64), field(top->memory_data, port, 64)});
      ports.push_back(port);
    }
    if (ports.empty()) return;
    std::vector<uint64_t> answer = ask(requests);
    bool has_changed = false;
    for (size_t i = 0; i < ports.size(); i++) {
      uint64_t delay = answer[2 * i];
      if (delay > 0) replies[ports[i]].push_back({cycle + delay, requests[3 * i] >> 4, answer[2 * i + 1]});
      has_changed |= field(top->next_ready, ports[i], 1) != (delay > 0);
      set_field(top->next_ready, ports[i], 1, delay > 0);
    }
    if (has_changed) grant();
  }

  VerilatedContext context;
  std::unique_ptr<Vtop> top;
#if VM_TRACE
  VerilatedVcdC trace;
#endif
  std::vector<std::deque<Reply>> replies = std::vector<std::deque<Reply>>(MEMORY_PORTS);
  Clock::duration evaluating{};
  uint64_t cycle = 0;
  bool is_reset = false;
};

} // namespace

int main(int count, char **arguments) {
  static Bench bench(count > 1 ? arguments[1] : "");
  for (uint64_t order, first, second; receive(order) && receive(first) && receive(second); fflush(stdout)) {
    uint64_t answer = order == WRITE ? bench.write(first, second) : order == READ ? bench.read(first) : bench.run(first);
    send(0);
    send(answer);
  }
}
