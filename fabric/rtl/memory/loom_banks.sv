// Each bank serves the access with the lowest id. If that is a load, it serves every load of the same word too.
module loom_banks #(
    parameter int PORTS = 2,
    parameter int BITS = 12,
    parameter int BANK_BITS = 2,
    parameter int ID_BITS = 4
) (
    input  logic [          PORTS-1:0] valid,
    input  logic [          PORTS-1:0] is_store,
    input  logic [  PORTS*ID_BITS-1:0] ids,
    input  logic [PORTS*BANK_BITS-1:0] banks,
    input  logic [     PORTS*BITS-1:0] words,
    output logic [          PORTS-1:0] granted
);
  logic [PORTS-1:0] wins;

  always_comb begin
    wins = valid;
    for (int p = 0; p < PORTS; p++)
      if (valid[p])
        for (int q = 0; q < PORTS; q++)
          if (q != p && valid[q] && banks[q*BANK_BITS+:BANK_BITS] == banks[p*BANK_BITS+:BANK_BITS])
            wins[p] &= ids[p*ID_BITS+:ID_BITS] < ids[q*ID_BITS+:ID_BITS];
    granted = wins;
    for (int p = 0; p < PORTS; p++)
      if (valid[p] && !is_store[p])
        for (int q = 0; q < PORTS; q++)
          if (q != p && wins[q] && !is_store[q] && banks[q*BANK_BITS+:BANK_BITS] == banks[p*BANK_BITS+:BANK_BITS])
            granted[p] |= words[q*BITS+:BITS] == words[p*BITS+:BITS];
  end
endmodule
