/* Loom's pragmas, for C and C++. docs/kernels.md describes them.
 *
 * They are all optional, and a program that uses them builds with any compiler. None changes what a program computes,
 * but for the rounding of a total under LOOM_REDUCE. */
#ifndef LOOM_LOOM_H
#define LOOM_LOOM_H

#ifdef __clang__
#define LOOM_ANNOTATE_(...) __attribute__((annotate(__VA_ARGS__)))
#else
#define LOOM_ANNOTATE_(...)
#endif

#ifdef __cplusplus
#define LOOM_REQUIRE_(condition, message) static_assert(condition, message);
#define LOOM_CONSTANT_(name, value) constexpr long long name = (value);
#define LOOM_AT_RUN_TIME_ if (!__builtin_is_constant_evaluated())
#else
#define LOOM_CONSTANT_(name, value) enum : long long { name = (value) };
#define LOOM_AT_RUN_TIME_
#define LOOM_REQUIRE_(condition, message) _Static_assert(condition, message);
#endif

/* Picks a form by the number of arguments, none included. */
#define LOOM_THIRD_(first, second, third, ...) third
#define LOOM_BY_COUNT_(zero, one, two, ...) LOOM_THIRD_(__VA_ARGS__ __VA_OPT__(, ) two, one, zero, ~)

/* A loop pragma makes one statement with the loop after it, so that it can follow a label or an unbraced `for`. Its
 * checks are for every compiler. Its marks tell Loom, which moves them into the loop's metadata. */
#ifdef __LOOM__
#define LOOM_BEFORE_LOOP_(checks, marks)                                                                               \
  if (__extension__({ checks marks 0; })) {                                                                            \
  } else
#else
#define LOOM_BEFORE_LOOP_(checks, marks)                                                                               \
  if (0) {                                                                                                             \
    checks                                                                                                             \
  } else
#endif
#define LOOM_MARK_(name, value)                                                                                        \
  {                                                                                                                    \
    LOOM_CONSTANT_(loom_value_, value)                                                                                 \
    LOOM_AT_RUN_TIME_ __builtin_annotation((long long)loom_value_, "loom." name);                                      \
  }
#define LOOM_FLAG_(name) LOOM_BEFORE_LOOP_(, LOOM_MARK_(name, 0))
#define LOOM_MARK_TRIPS_(typical, avg, min, max)                                                                       \
  LOOM_MARK_("tripcount", typical) LOOM_MARK_("tripcount", avg) LOOM_MARK_("tripcount", min) LOOM_MARK_("tripcount", max)

/* Functions */

/* LOOM_ACCEL() or LOOM_ACCEL("name"): run this function on the fabric. */
#define LOOM_ACCEL(...) LOOM_ANNOTATE_("loom.accel" __VA_OPT__("=" __VA_ARGS__))
/* Never run this function on the fabric, not even as part of a kernel that calls it. */
#define LOOM_NO_ACCEL LOOM_ANNOTATE_("loom.no_accel")
/* "spatial", "temporal", "pe[x,y]" or "tile[n]". */
#define LOOM_TARGET(target) LOOM_ANNOTATE_("loom.target=" target)

/* Variables and parameters */

#define LOOM_STREAM LOOM_ANNOTATE_("loom.stream")
/* One of + * min max & | ^ */
#define LOOM_REDUCE(op) LOOM_ANNOTATE_("loom.reduce=" #op)
/* LOOM_MEMORY_BANK(banks) or LOOM_MEMORY_BANK(banks, cyclic | block) */
#define LOOM_MEMORY_BANK(...) LOOM_BY_COUNT_(~, LOOM_BANKS_CYCLIC_, LOOM_BANKS_, __VA_ARGS__)(__VA_ARGS__)
#define LOOM_BANKS_CYCLIC_(banks) LOOM_BANKS_(banks, cyclic)
#define LOOM_BANKS_(banks, strategy) LOOM_ANNOTATE_("loom.memory_bank=" #banks "," #strategy, (long long)(banks))

/* Loops */

/* LOOM_PARALLEL(), LOOM_PARALLEL(workers) or LOOM_PARALLEL(workers, contiguous | interleaved) */
#define LOOM_PARALLEL(...) LOOM_BY_COUNT_(LOOM_ANY_WORKERS_, LOOM_WORKERS_, LOOM_SCHEDULE_, __VA_ARGS__)(__VA_ARGS__)
#define LOOM_ANY_WORKERS_() LOOM_FLAG_("parallel.auto")
#define LOOM_WORKERS_(workers)                                                                                         \
  LOOM_BEFORE_LOOP_(                                                                                                   \
      LOOM_REQUIRE_((workers) > 0, "LOOM_PARALLEL needs a positive degree; LOOM_NO_PARALLEL forbids parallelism"),     \
      LOOM_MARK_("parallel", workers))
#define LOOM_SCHEDULE_(workers, schedule)                                                                              \
  LOOM_WORKERS_(workers)                                                                                               \
  LOOM_BEFORE_LOOP_(LOOM_REQUIRE_(LOOM_SCHEDULE_IS_##schedule, "the schedule is contiguous or interleaved"),           \
                    LOOM_MARK_("schedule." #schedule, 0))
#define LOOM_SCHEDULE_IS_contiguous 1
#define LOOM_SCHEDULE_IS_interleaved 1
#define LOOM_NO_PARALLEL LOOM_FLAG_("no_parallel")

/* LOOM_UNROLL() or LOOM_UNROLL(factor) */
#define LOOM_UNROLL(...) LOOM_BY_COUNT_(LOOM_ANY_FACTOR_, LOOM_FACTOR_, LOOM_FACTOR_, __VA_ARGS__)(__VA_ARGS__)
#define LOOM_ANY_FACTOR_() LOOM_FLAG_("unroll.auto")
#define LOOM_FACTOR_(...)                                                                                              \
  LOOM_BEFORE_LOOP_(LOOM_REQUIRE_((__VA_ARGS__) > 0, "LOOM_UNROLL needs a positive factor; LOOM_NO_UNROLL forbids unrolling"), \
                    LOOM_MARK_("unroll", (__VA_ARGS__)))
#define LOOM_NO_UNROLL LOOM_FLAG_("no_unroll")

#define LOOM_TRIPCOUNT_FULL(typical, avg, min, max)                                                                    \
  LOOM_BEFORE_LOOP_(LOOM_REQUIRE_((typical) >= 0 && (avg) >= 0 && (min) >= 0, "a trip count cannot be negative")       \
                        LOOM_REQUIRE_((min) <= (max), "the least trip count exceeds the greatest"),                    \
                    LOOM_MARK_TRIPS_(typical, avg, min, max))
#define LOOM_TRIPCOUNT_TYPICAL(typical, min, max) LOOM_TRIPCOUNT_FULL(typical, typical, min, max)
#define LOOM_TRIPCOUNT_RANGE(min, max) LOOM_TRIPCOUNT_FULL(0, 0, min, max)

#ifdef __cplusplus

/* LOOM_TRIPCOUNT(count), or any of LOOM_TRIPCOUNT(typical = 64, avg = 80, min = 1, max = 1024); */
#define LOOM_TRIPCOUNT(...)                                                                                            \
  LOOM_BEFORE_LOOP_(LOOM_KEYS_;                                                                                        \
                    static_assert(::loom_detail::is_ordered(__VA_ARGS__), "the least trip count exceeds the greatest");, \
                    LOOM_MARK_TRIPS_(::loom_detail::find(0, __VA_ARGS__), ::loom_detail::average(__VA_ARGS__),         \
                                     ::loom_detail::find(2, __VA_ARGS__), ::loom_detail::find(3, __VA_ARGS__)))
#define LOOM_KEYS_                                                                                                     \
  constexpr ::loom_detail::Key<0> typical{};                                                                           \
  constexpr ::loom_detail::Key<1> avg{};                                                                               \
  constexpr ::loom_detail::Key<2> min{};                                                                               \
  constexpr ::loom_detail::Key<3> max{};                                                                               \
  (void)typical, (void)avg, (void)min, (void)max

namespace loom_detail {

struct Field {
  constexpr Field(long long value, int key = 0) : value(value), key(key) {}
  long long value;
  int key;
};

template <int Index> struct Key {
  constexpr Field operator=(long long value) const { return Field(value, Index); }
};

constexpr long long find(int) { return 0; }

template <typename... Rest> constexpr long long find(int key, Field first, Rest... rest) {
  return first.key == key ? first.value : find(key, rest...);
}

template <typename... Fields> constexpr long long average(Fields... fields) {
  return find(1, fields...) != 0 ? find(1, fields...) : find(0, fields...);
}

/* A greatest count of 0 means that none was given. */
template <typename... Fields> constexpr bool is_ordered(Fields... fields) {
  return find(3, fields...) == 0 || find(2, fields...) <= find(3, fields...);
}

} // namespace loom_detail

#else

#define LOOM_TRIPCOUNT(count) LOOM_TRIPCOUNT_FULL(count, count, 0, 0)

#endif

#endif
