// Feeds an `OperatorBench` a cycle at a time: in come `go`, the instruction and three operands, and out goes `y`.
#include "Vtop.h"
#include "common.h"

int main() {
  Verilated::randReset(2);
  Vtop top;
  top.clear = 1;
  for (uint64_t go, instruction; receive(go) && receive(instruction) && receive(top.a) && receive(top.b) && receive(top.c);) {
    top.go = go;
    top.instruction = instruction;
    top.clk = 0;
    top.eval();
    send(top.y);
    top.clk = 1;
    top.eval();
    top.clear = 0;
  }
}
