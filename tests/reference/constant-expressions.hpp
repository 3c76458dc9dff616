// What constant-expressions.txt takes for granted: stand-ins for CK's names, and names that tilescope lacks.
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <type_traits>

#define FROM_ANOTHER_HEADER
using IntegerFromAnotherHeader = int;
template <class> struct BaseFromAnotherHeader { static constexpr bool fits = true; };

using index_t = int;
using std::size_t;
using std::tuple;

template <auto N>
struct constant
{
    static constexpr auto value = N;
    constexpr operator decltype(N)() const { return N; }
};
template <int N> using number = constant<N>;
template <long N> using long_number = constant<N>;
template <bool B> using bool_constant = constant<B>;

template <int... Ns>
struct sequence
{
    static constexpr int size() { return sizeof...(Ns); }
};

template <class T, class... Others>
using is_any_of = std::disjunction<std::is_same<T, Others>...>;

constexpr auto integer_divide_ceil(auto size, auto step) { return (size + step - 1) / step; }
constexpr auto integer_least_multiple(auto size, auto step) { return step * integer_divide_ceil(size, step); }

#define gives(expression, value) static_assert((expression) == value);
#define refuses gives
