// The cp_sat crate compiles a C++ wrapper against the OR-Tools headers, which Google's wheel does not ship. Loom uses
// only that crate's protobuf types and calls CP-SAT's C API itself, so these declarations let the wrapper compile.
// Nothing defines them: a call into the wrapper fails at link time.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace operations_research::sat {

struct Message {
  bool ParseFromArray(const void *data, int size);
  bool SerializeToArray(void *data, int size) const;
  size_t ByteSizeLong() const;
};
struct CpModelProto : Message {};
struct CpSolverResponse : Message {};
struct SatParameters : Message {};

CpSolverResponse Solve(const CpModelProto &);
CpSolverResponse SolveWithParameters(const CpModelProto &, const SatParameters &);
std::string CpModelStats(const CpModelProto &);
std::string CpSolverResponseStats(const CpSolverResponse &, bool);
std::string ValidateCpModel(const CpModelProto &);
bool SolutionIsFeasible(const CpModelProto &, const std::vector<int64_t> &);

} // namespace operations_research::sat
