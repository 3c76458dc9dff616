"""C++ programs that end in a CuTe layout, a CK encoding or an index formula, and what a compiler gives."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from program_patterns import Writer, patterns
from support.programs import program
from support.sources import holding

import tilescope as ts

EXPRESSIONS = patterns("""
$e + $e
$e - $e
$e * $k
($e - $k) / $k
($e - $k) % $k
(($e & 15) << 2)
($e >> 1)
($e & $k | $e ^ $k)
(~$e)
(-($e))
(!$e)
($e > $e ? $e : $e)
($v < $w >> 1 ? $k : $e)
($v < $k || $w > ($k))
($e && $e)
($e == $e)
($e - 5 < 3u)
($e ? -1 : 2u) / 3
($e - $ku) / 2
($e + 1l)
std::min<int>($e, $e)
std::max<unsigned>($e, $e)
static_cast<uint8_t>($e * 40)
(short)($e * 9000)
int8_t($e * 50)
(unsigned)-$v % 7
bool($e)
sizeof($v)
010
0x1F
""")
# What stands before § is declared outside the function.
ORDINARY = patterns("""
$v = $e;
$v = $e;
$v += $e;
$v -= $k;
$v *= $k;
$v /= $k;
$v >>= 1;
$v ^= $e;
++$v;
$v--;
int $f = $e; $v = $f + $k;
const auto $f = $e; $v = $f;
int $f = $e, $g = $f * 2; $v = $g;
unsigned $f = $e; $f -= $k; $v = $f / 3;
auto $f = $v + $k; $f *= 2; $w = $f;
int $f; $f = $e; $v = $f;
if ($e > $e) { $B }
if ($e) { $B } else { $B }
if ($e < $k) $v = $e; else if ($e) $w = $e; else { $B }
{ $B }
// $v = $k;
/* $v = $k; */ $w = $e;
printf("", $v);
for (int $f = 0; $f < $k; ++$f) printf("", $f, $v);
int $f[4]; $f[$v & 3] = $w;
int $f = hidden_value($k);
constexpr int $f = $k * $k; §$v = $e + $f;
#define F$f(x) ((x) * $k)¶§$v = F$f($e);
int $f(int x, int y = $k) { return x * y + 1; } §$v = $f($e) + $f($e, $e);
int $f(int x) { if (x > $k) return x / 2; x += 1; return x; } §$v = $f($e);
template <int N> constexpr int $f(int x) { return x % N; } §$v = $f<$k>($e);
template <int N> struct $f { static constexpr int value = N * 2; }; §$v = $f<$k>::value;
namespace $f { constexpr int n = $k; } §$v = $f::n + $e;
auto $f = [](int x) { return x + $k; }; $v = $f($e);
""")
TRICKY = patterns("""
auto& $f = $v; $f = $e;
auto&& $f = $v; $w = $e; $f += 1;
const auto& $f = $v; $v = $e; $w = $f;
auto& $f = $k > 4 ? $v : $v; $f = $e;
decltype(auto) $f = ($v); $f = $e;
decltype(($v)) $f = $v; $f = $e;
int $f = 1; int $g = 2, &r$f = $f; r$f = $e; $v = $f;
using $g = int&; int $f = 1; $g r$f = $f; r$f = $e; $v = $f;
auto* $f = &$v; *$f = $e;
unsigned char *$f = nullptr, $g = 250; $g += 10; $v = $g;
constexpr int $f = 3; §{ int x = $k, &$f = x; $v = $f; }
{ *&$v = $e; }
{ (void)$v; $v = $e; }
($v) = $e;
$v = $w = $e;
$v = $e, $w = $e;
$v = ($e, $e);
$v = $w++;
$e && ($v = $k);
int $f = $v++, $g = $v; $w = $g;
std::swap($v, $v); { auto x = $v; x += 1; std::swap(x, $v); }
auto $f = [&] { $v = $e; }; $w = $e; $f();
auto $f = [=] { return $v; }; $v = $e; $w = $f();
auto $f = [x = $v]() mutable { return ++x; }; $f(); $w = $f();
auto $f = [&x = $v] { x = $k; }; $f();
auto $f = [&]() -> auto& { return $v; }; $f() = $e;
[](auto& x) { x = $k; }($v);
auto $f = [](auto&& x) { x = $k; }; $f($v);
{ int $v = $k; $w += $v; $v = $e; }
{ $v = $e; int $v = $k; $v++; }
if (int $v = $k; $v > 4) { $w = $v; $v = 1; }
for (int $v = 0; $v < 2; $v++) $w += $v;
for (int $f = 0; $f < 2; ++$f) { $B }
for ($v = 0; $v < 3; ++$v) {}
for (int $f : {1, 2}) $v += $f;
while ($v > 3) $v /= 2;
do { $B } while (0);
do { if ($e > $k) break; $B } while (false);
if ($e > $k) do { $v = $e; } while (0); else $w = $e;
if ($e) if ($e > $k) $v = $e; else $w = $e;
if ($e > $k); else $v = $e;
if (($v = $e) > $k) { $B }
switch (($e) & 3) { case 0: $v = $e; case 1: { $B } break; default: $w = $e; }
constexpr int $f = 3; §{ switch (1) { default: {} int $f = $k; $v = $f; } }
constexpr int $f = 3; §{ try { $B } catch (...) {} int $f = $k; $v = $f; }
constexpr int $f = 3; §{ $g: {} int $f = $k; $v = $f; }
if ($e > $k) goto $f; $v = $e; $f: ;
int $f(int x) { if (x > 4) goto $g; return 1; $g: return 2; } §$v = $f($e);
int $f(int x) { switch (x) { case 1: return 5; } return $k; } §$v = $f($e);
int $f() { static int x = 0; x += 1; return x; } §$f(); $v = $f();
int $f() { static int x = 0; int y = x; x += 1; return y; } §$f(); $v = $f();
int $f(int y) { static const int x = y; return x; } §$f(1); $v = $f($k);
long $f(int x) { if (x > 3) return -1; return 3u; } §$v = $f($e) / 7;
uint8_t $f(uint8_t x) { x += 200; return x * 2; } §$v = $f($e);
template <class T> void $f(T& x) { x = $k; } §$f($v);
template <class T> void $f(T x) { x = $k; } §$f<decltype($v)&>($v);
template <class T> T $f(T x) { x -= 9; return x / 2; } §$v = $f($e);
template <class T> void $f(const T& x) { const_cast<T&>(x) = $k; } §$f($v);
int $f(int) { return 1; } int $f(unsigned) { return 2; } §$v = $f(1u);
struct $f { template <class T> void operator<<(T& x) { x = $k; } }; §$f $g; $g << $v;
struct $f { template <class T> $f(T& x) { x = $k; } }; §$f $g($v);
struct $f { int x = $k; }; §$f $g; $g.x = $e; $v = $g.x;
struct $f { static inline int x = $k; }; §$f::x = $e; $v = $f::x;
constexpr int $g = 3; struct $f { static constexpr int $g = $k; static int get(); }; int $f::get() { return $g; } §$v = $f::get();
void $f() { total = $k; } §$f(); $v = total;
int& $f() { return total; } §$f() = $e; $v = total;
void $f(int total) { ::total = total; } §$f($k); $v = total;
void $f(int& x = total) { x = $k; } §$f(); $v = total;
struct $f { int& x; $f() : x(total) {} }; §$f().x = $k; $v = total;
int $f() { return total; } §total = $e; $v = $f();
{ int total = 1; ::total = $e; } $v = total;
{ extern int total; total = $e; } $v = total;
namespace $f { int x = $k; } §{ using $f::x; x = $e; } $v = $f::x;
namespace $f { int total = $k; } §total = $e; $v = $f::total;
hidden_touch(); $v = total;
auto $f = 8u; $f = -$k; $v = $f / 5;
auto $f = $k; $f = 2.5; $v = $f * 2;
auto $f = uint8_t(250); $f += $k; $v = $f;
bool $f = $e; $f += 2; $v = $f;
float $f = $k; $f /= 2; $v = $f * 4;
enum { $f = $k, $g }; $v = $g;
auto [$f, $g] = std::make_pair($v, $k); $w = $f + $g;
const char* $f = "; $v = 0; //"; $w = $e;
// a comment that goes on \\¶$v = $k;
#define F$f(x) x = x + 1¶§F$f($v) * 2;
#define F$f $k + 1¶§$v = F$f * 2;
#define F$f(x) do { x += 2; } while (0)¶§if ($e > $k) F$f($v); else $w = $e;
¶#if $k > 4¶$v = $e;¶#else¶$w = $e;¶#endif
auto $f = R"(¶$v = 1; $w = 2; ")"; $w = $e;
char $f = '"'; $v = $e; char $g = '"';
¶#ifdef ELSEWHERE¶++$v;¶#endif
{¶#ifdef ELSEWHERE¶int $v = 1;¶#endif¶$v = $k; }
int $f(int) { return 1; } int $g(int) { return 2; } §auto p$f = $f; p$f = $g; $v = p$f(0);
auto $f = int{}; $f += $k; $v = $f;
auto $f = $e > $k; $f += 2; $v = $f;
auto $f = $v; $f += 250; $w = $f;
decltype($v) $f = $e; $f -= 9; $w = $f / 2;
int $f{$k}, $g($k); $v = $f * $g;
int $f = ($k, $k); $v = $f;
int $f[2] = {1, 2}; $f[0] = $e; $v = $f[0];
asm("" : "+r"($v));
$v = std::exchange($w, $k);
$e > $k ? ($v = 1) : ($w = 2);
(void)(($v = $k) + 1);
static int $f = 0; $f += 1; $v = $f;
enum $g { x$f, y$f }; $g $f = x$f; $f = y$f; $v = $f;
int $f(int x) { unless(x > 4) { return 1; } return 2; } §$v = $f($e);
int $f(int x) { { int x = $k; } if (x & 1) { x += 2; } else return 7; return x; } §$v = $f($e);
int $f(const int& x) { total = 5; return x; } §$v = $f(total);
namespace $f { int x = $k; } int $g() { return $f::x; } §{ using namespace $f; x = $e; } $v = $g();
{ int total = 1; total = $k; $v = ::total; }
{ int x = 1; int (&$f) = x; $f = $e; $v = x; }
{ int ($v); $v = $k; }
typedef unsigned char $f, $g; $f x$f = $e + 250; $v = x$f;
std::add_lvalue_reference_t<decltype($v)> $f = $v; $f = $e;
std::tie($v, $w) = std::make_tuple($k, $k);
auto $f = std::ref($v); $f.get() = $k;
$v = compl $e bitand 7;
HALVE;
BUMP($v);
hidden_halve();
hidden_update($v);
$v = HALVED() ? n : 0;
int $f = HALVED();
int $f = hidden_update($v);
int $f = NEXT;
TWICE { $v += 1; }
TWICE $v += 1;
UNLESS($e) $v = $k;
unless($e) { $v = $k; }
""")
HIDDEN = r"""
#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <tuple>
#include <utility>
#define HALVE n /= 2
#define HALVED() (n /= 2, 1)
#define NEXT (n++)
#define BUMP(x) x += 1
#define TWICE for (int turn = 0; turn < 2; ++turn)
#define UNLESS(x) if (!(x))
#define unless(x) if (!(x))
#define hidden_halve() a /= 2
#define hidden_touch() total += 1
int hidden_value(int) { return 5; }
template <class T> int hidden_update(T& x) { return x += 1; }
sigjmp_buf undefined;
void run(int number, int count, long (*program)(int, int)) {
  if (sigsetjmp(undefined, 1)) { printf("%d undefined\n", number); return; }
  for (int i = 0; i < count; ++i) printf("%d %ld\n", number, program(i / 4, i % 4));
}
"""
MAIN = (
    "int main() { for (int s : {SIGILL, SIGFPE, SIGTRAP}) signal(s, [](int) { siglongjmp(undefined, 1); });"
)
TYPES = ("int",) * 8 + ("unsigned", "long", "uint8_t", "short", "size_t", "auto")
SIZE = "unsigned($r) % 61 + 1"
OFFSET = "(row * 4 + col) * 64 + unsigned($r) % 61"
BATCH = 500


def _cute(text):
    memory = ts.parse_memory(text, pick="tile")
    return (memory.shape[1],), memory.notes


def _ck(text):
    layout = ts.parse(text, pick="Probe", arch="gfx942")
    return (layout.values,), layout.notes


def _formula(text):
    memory = ts.parse_memory(text, shape=(3, 4), pick="offset" if "offset" in text else None)
    return tuple(memory.offsets.ravel().tolist()), memory.notes


# How a body is shown to tilescope, what is made of its result, and how that is read.
FORMS = (
    ("void kernel() {\n$P\nauto tile = make_layout(make_shape(2, $R));\n}", SIZE, _cute),
    ("$P\nauto tile = make_layout(make_shape(2, $R));", SIZE, _cute),
    (f"int values() {{\n$P\nreturn $R;\n}}\nusing Probe = {holding('values()')};", SIZE, _ck),
    ("int offset(int row, int col) {\n$P\nreturn $R;\n}", OFFSET, _formula),
    ("$P\nreturn $R;", OFFSET, _formula),
)


class CppWriter(Writer):
    expressions, ordinary, tricky = EXPRESSIONS, ORDINARY, TRICKY

    def __init__(self, seed):
        super().__init__(seed)
        self.outside = []
        form, result, self.read = self.rng.choice(FORMS)
        self.count = 12 if self.read is _formula else 1
        starts = ("row", "col", "$k") if self.read is _formula else ("$k",) * 3
        first = (f"{self.rng.choice(TYPES)} {v} = {start};" for v, start in zip("abn", starts, strict=True))
        self.body = f"{self.fill(' '.join(first))}\n{self.statements(0, 4)}"
        self.result = result.replace("$r", self.fill(self.rng.choice(("a + 3 * b + 7 * n", "$v + $e"))))
        self.top = "\n".join(["int total = 2;", *self.outside])
        self.text = f"{self.top}\n{form.replace('$P', self.body).replace('$R', self.result)}"

    def statement(self, depth):
        outside, _, inside = super().statement(depth).rpartition("§")
        self.outside += filter(None, [outside])
        return inside + "\n" if "//" in inside or "#" in inside else inside

    def for_compiler(self, name):
        function = f"long program(int row, int col) {{ total = 2;\n{self.body}\nreturn {self.result}; }}"
        code = re.sub(r"(?<!\w)::total", f"::{name}::total", f"{self.top}\n{function}")
        undone = "".join(f"#undef {macro}\n" for macro in re.findall(r"#define (\w+)", code))
        return f"namespace {name} {{\n{code}\n}}\n{undone}"


def _compiled(writers):
    """The results of each program. One with undefined behaviour traps, and has none."""
    programs = "".join(writer.for_compiler(f"p{at}") for at, writer in enumerate(writers))
    calls = "".join(f"run({at}, {writer.count}, p{at}::program);" for at, writer in enumerate(writers))
    flags = "-std=c++20 -O0 -w -fsanitize=signed-integer-overflow,shift -fsanitize-undefined-trap-on-error"
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "programs")
        command = [program("g++"), *flags.split(), "-o", binary, "-xc++", "-"]
        built = subprocess.run(
            command, input=f"{HIDDEN}{programs}{MAIN}{calls}}}", capture_output=True, text=True
        )
        assert built.returncode == 0, built.stderr[:3000]
        printed = subprocess.run([binary], capture_output=True, text=True, check=True).stdout
    results = defaultdict(list)
    for number, value in map(str.split, printed.splitlines()):
        results[int(number)].append(value)
    return [None if "undefined" in values else tuple(map(int, values)) for values in results.values()]


def cases(seeds):
    """For each seed whose program is well defined: its text, how tilescope reads it, and what g++ gives."""
    for first in range(0, len(seeds), BATCH):
        writers = [CppWriter(seed) for seed in seeds[first : first + BATCH]]
        for writer, values in zip(writers, _compiled(writers), strict=True):
            if values:
                yield writer.text, writer.is_tricky, writer.read, {values}
