"""Python programs that end in a CuTe DSL layout, and the size that CPython gives it."""

import contextlib
import re
import textwrap
from types import SimpleNamespace

from program_patterns import Writer, patterns

import tilescope as ts

EXPRESSIONS = patterns("""
$e + $e
$e - $e
$e * $k
($e - $k) // $k
-$e % $k
($e << 2) >> 1
$e & $k | $e ^ $k
~$e
($e) ** 2
int($e / $k)
($e if $e > $e else $e)
($e or $e)
($e and $e)
($e < $e <= $e)
($v<$w>>1)
(not $e)
($e in (1, 2, $e))
min($e, $e)
max([$e, $e])
abs($e - 9)
($e, $e)[-1]
divmod($e, $k)[1]
math.ceil($e / $k)
round($e / 2)
xs[0]
xs[-1]
len(xs)
sum(xs[1:])
1_0
($e).bit_length()
math.isqrt(abs($e))
0x1F
""")
ORDINARY = patterns("""
$v = $e
$v = $e
$v: int = $e
$v += $e
$v -= $k
$v *= $k
$v //= $k
$v >>= 1
$v = $w = $e
$v, $w = $e, $e
$v, $w = $w, $v
($v, $w), $f = ($e, $e), $e
$v, $w = divmod($e, $k)
$f = ($e, $e)¶$v, $w = $f
$f = [$e, $e]¶$v, $w = $f
$v = $e; $w = $e
$v = ($e +  # $v = 0¶  $e)
$v = $e \\¶  + $e
xs = [$e, $e, $e]
print($v, xs)
assert $v == $v, "$v = 0"
# $v = $k
if $e > $e:¶  $B
if $e:¶  $B¶else:¶  $B
if $e < $k:¶  $B¶elif $e == $e:¶  $B¶else:¶  $B
if $e > $k: $v = $e¶else: $w = $e
def $f(x, y=$k):¶  return x * y + $k¶$v = $f($e) + $f(y=$e, x=$e)
def $f(x):¶  if x > $k:¶    return x // 2¶  x += 1¶  return x¶$v = $f($e)
def $f(x):¶  return 1 if x < 2 else x + $f(x // 2)¶$v = $f($e)
for $f in range($k):¶  print($f, $v)
$f = hidden_value($v)
""")
TRICKY = patterns("""
for $f in range(2):¶  $B
for $v in range(3):¶  pass
for $f in range(2):¶  if $e > $k:¶    break¶  $B¶else:¶  $B
while $v > 3:¶  $v //= 2
with hidden_context() as $v:¶  $B
with hidden_context():¶  $B
with hidden_context():¶  $v = $k¶  hidden_failure()¶  $v = $e
try:¶  $B¶  hidden_failure()¶  $B¶except ValueError:¶  $B
try:¶  $B¶except ValueError:¶  $B¶else:¶  $B¶finally:¶  $B
try: $v = $e¶finally: pass
match $e:¶  case 1 | 2:¶    $B¶  case _:¶    $B
match ($e, $e):¶  case (x, y) if x > y: $v = x¶  case _: pass
def $f():¶  match $k:¶    case a:¶      pass¶  return a¶$v = $f()
def $f():¶  from hidden import n¶  return n¶$v = $f()
def $f():¶  try: b = $k¶  finally: pass¶  return b¶$v = $f()
def $f():¶  from hidden import max¶  return max(1, $k)¶$v = $f()
def $f():¶  from math import floor as ceil¶  return ceil($k / 2)¶$v = $f()
def $f():¶  try:¶    return $e¶  finally:¶    return $k¶$v = $f()
def $f():¶  for i in range(3):¶    return i¶  return $k¶$v = $f()
def $f():¶  return $v + 1¶$v = $e¶$w = $f()
def $f(x=$v):¶  return x¶$v = $e¶$w = $f()
def $f(x):¶  def $g():¶    return x¶  y = $g()¶  x = $k¶  return y¶$v = $f($e)
def $f(x):¶  def $g():¶    nonlocal x¶    x += 1¶  $g()¶  return x¶$v = $f($e)
def $f(x):¶  def $g(y):¶    return x + y¶  return $g¶$v = $f($e)($e)
def $f(seen=[1]):¶  x = seen[0]¶  seen[0] += 1¶  return x¶$v = $f() + $f()
def $f(*x, **y):¶  return len(x)¶$v = $f($e, $e)
def $f(a, b=$k, /, *, n=2):¶  return a - b * n¶$v = $f(*($e, $e), n=$e)
def $f():¶  return 1¶if $e > $k:¶  def $f():¶    return 2¶$v = $f()
def $f():¶  global a¶  a = $k¶$f()
def $f():¶  global b¶  b += 1¶  return b¶$v = $v + $f() + $v
def $f():¶  n = 1¶  def $g():¶    global n¶    n = $k¶  $g()¶$f()
class $f:¶  a = 1¶  def run(this):¶    global a¶    a = $k¶$f().run()
class $f:¶  xs = 1¶  def run(this):¶    xs[0] = $k¶$f().run()
class $f:¶  a = $k¶  b = a + 1¶$v = $f.b
class $f:¶  a = $k¶$f.a = $k¶$v = $f.a
class $f(hidden_base(xs)):¶  pass
@hidden_decorator¶def $f():¶  return $k¶$v = $f()
@hidden_registry(xs)¶def $f():¶  pass
def $f():¶  yield $k¶$v = next($f())
$f = lambda x: x + $v¶$v = $e¶$w = $f(1)
$f = lambda: xs.append($k)¶$f()
$f = xs¶$f[0] = $e
$f = xs¶xs[0] = $e¶$v = $f[0]
$f, $g = xs, 1¶xs[0] = $e¶$v = $f[0]
$f = xs[:]¶$f[0] = $e
$f = list(xs)¶xs[0] = $e¶$v = $f[0]
$f = (xs, 1)¶$f[0][0] = $e
$f = [[$k]] * 2¶$f[0][0] = $e¶$v = $f[1][0]
$f = [[$k], [$k]]¶$g, _ = $f¶$g[0] = $e¶$v = $f[0][0]
$f = [[$k], [$k]]¶max($f)[0] = $e¶$v = $f[0][0] + $f[1][0]
$f = [[$k]]¶for $g in $f:¶  $g[0] = $e¶$v = $f[0][0]
$f = xs = [$e, $e]¶$f.reverse()
$f = xs or [1]¶$f[0] = $e
$f = {"k": xs}¶$f["k"][0] = $e
$f = xs¶$f += [$e]
$f = xs.append¶$f($e)
def $f(x):¶  x[0] = $k¶$f(xs)
def $f(x):¶  return x¶$f(xs)[0] = $e
def $f(x):¶  return x[0]¶$v = $f(xs)
def $f(x):¶  return x[0]¶def $g($f):¶  $f(xs)¶$g(hidden_change)
def $f(print):¶  print(xs)¶$f(hidden_change)
def $f(x):¶  pass¶for $f in [hidden_change]:¶  $f(xs)
xs.append($e)
xs.sort()
xs[0] += $k
xs[0], $v = $e, $e
xs += [$e]
xs = xs + [$e]
hidden_change(xs)
$v = xs.pop() + len(xs)¶xs = xs + [1]
$v, *$f = xs
print(x := $e, (a := $e))
if (b := $e) > $k:¶  $B
$w = (n := $k) + n
$f = [a for a in range(3)]
$f = [(b := i) for i in range(3)]
$v = sum(n * 2 for n in xs)
$f = f"{(n := $k)}"
$f = '''¶$v = $k¶'''
$f = "$v = $k # \\" (" ; $w = $e
$v = 1 if "a\\n" == "a\\t" else 2
$v = $k  # it's ( open
N, M = $e, $e¶$v = N<3 or M>($k / 2) or $k
globals()["a"] = $k
exec("b = $k")
from hidden import n
$v = -$k % 4;¶$w = $e;¶$v = -$v // 2;
$f = ((n := i) for i in range($k))¶n = $e¶sum($f)
$f = max(xs, [0])¶$f[0] = $e
$f = [[$k]]¶sorted($f, key=hidden_change)¶$v = $f[0][0]
def $f(x):¶  return x + $v¶$w = $f(1)¶$v = $e¶$w += $f(2)
def $f():¶  return xs[0]¶$v = $f()¶xs = [$e, 1]¶$w = $f()
def $f():¶  return $v¶def $g(h):¶  return h() + 1¶$v = $e¶$w = $g($f)¶$v = $k
def $f():¶  return $v¶for $g in range(2):¶  $w = $f()¶  $v += 1
$f = 0¶while ($f := $f + 1) < 3:¶  $B
while True:¶  $B¶  break
if $e > $k:¶  pass¶else:¶  # a remark¶  $B
if ($e and¶$e):¶  $B
for $v, $w in [(1, 2)]: pass
$v = $w = $v + 1
$v, $v = $e, $e
[$v, $w] = $e, $e
$v, = $e,
match = $e; case = match; $v = case
é = $e; $v = é + 1
del $v¶$v = $k
$v = {"x": $e, "y": $e}["y"]
$v = max(($e, 1), ($e, 2))[1]
$v = sum(xs, $k)
$v = $e if ($v, $w) < ($w, $k) else $e
""")
METHODS = patterns("""
self.set_a()
self.set_a()
self.set_b($e)
self.idle()
self.halve()
$v = self.scaled($e)
$v = self.doubled($e)
self.set_b(self.bumped())
self.set_b(self.a + self.fixed)
self.maybe($e)
self.early($e)
$f = lambda: self.set_a()¶$v = $e¶hidden_call($f)
$f = [self.set_a]¶$v = $e¶$f[0]()
def $f():¶  self.halve()¶$v = $e¶hidden_call($f)
self.inherited()
hidden_tuning(self)
$v = self.bumped() + $v
$v = self.inherited() + $v
$f = self.counted
$f = self.set_a¶$f()
$f = self.inherited¶$f()
$f = self¶$f.a = $k
setattr(self, "b", $k)
super().inherited()
Kernel.set_a(self)
def $f():¶  self.n = $k¶$v = $e¶$f()
self.halved = $e¶$v = self.halved
$v = self.fixed
$v = self.shared
""")
CLASS = """class Kernel(HiddenBase):
  shared = $k
  def __init__(self):
    self.fixed = $k
  def set_a(self):
    self.a = $k
  def set_b(self, value):
    self.b = value
  def halve(self):
    self.n //= 2
    self.idle()
    self.a = self.n + self.b
  def scaled(self, value):
    return self.a * value
  @staticmethod
  def doubled(value):
    return 2 * value
  def maybe(self, value):
    if value > 4:
      self.set_a()
  def early(self, value):
    if value > 4:
      return
    self.n = 3
  def idle(self):
    self.other = 1
  def bumped(self):
    self.n += 1
    return 1
  @property
  def counted(self):
    self.b += 1
  @property
  def halved(self):
    return self.half
  @halved.setter
  def halved(self, value):
    self.half = value // 2
  def __call__(self):
    $P
Kernel()()"""
PLACES = ("$P", "$P", "$P", "@cute.jit\ndef kernel():\n  $P\nkernel()", CLASS)
LAYOUT = "tile = cute.make_layout((2, (a + 3 * b + 7 * n + xs[0] * $k) % 61 + 1))"
SHORT = "tile = cute.make_layout((2, ($v + $e) % 61 + 1))"
ENDS = (LAYOUT, SHORT, SHORT)
TRICKY_ENDS = (
    *ENDS * 3,
    f"for step in range(2):\n  {SHORT}\n  $B",
    f"with hidden_context():\n  $B\n  {SHORT}\n  $B",
    f"def build():\n  {SHORT}\n$B\nbuild()",
    f"def build(a=$k):\n  {SHORT}\nbuild($k)",
    f"async def build(a):\n  {SHORT}\nhidden_run(build($k))",
)
HIDDEN = """
import contextlib, math
def hidden_value(x): return 5
def hidden_change(x): x[0] += 1
def hidden_call(f): f()
def hidden_failure(): raise ValueError
def hidden_decorator(f): return lambda: f() + 1
def hidden_registry(x): x[0] += 1; return id
def hidden_base(x): x[0] += 1; return object
def hidden_tuning(x): x.a += 1
def hidden_run(coroutine):
    with contextlib.suppress(StopIteration): coroutine.send(None)
@contextlib.contextmanager
def hidden_context():
    with contextlib.suppress(ValueError): yield 11
class HiddenBase:
    def inherited(self): self.a += 1; self.b += 1; self.n += 1; return 1
"""


class PythonWriter(Writer):
    expressions, ordinary, tricky = EXPRESSIONS, ORDINARY, TRICKY

    def block(self, before, depth):
        margin = before.rpartition("\n")[2]
        return textwrap.indent(self.statements(depth, 2), margin).lstrip()

    def program(self):
        place = self.rng.choice(PLACES)
        if place is CLASS:
            self.variables, self.tricky = ("self.a", "self.b", "self.n"), METHODS * 4 + TRICKY
        first = "".join(f"{name} = $k\n" for name in self.variables) + "xs = [$k, $k]"
        ends = TRICKY_ENDS if self.is_tricky else ENDS
        end = self.rng.choice([end for end in ends if end is not LAYOUT or place is not CLASS])
        body = "\n".join((self.fill(first), self.statements(0, 4), self.fill(end)))
        before, after = place.split("$P")
        text = self.fill(before) + textwrap.indent(body, before.rpartition("\n")[2]).lstrip() + after
        step = self.rng.choice(("    ", "    ", "  ", "\t", "   "))
        return "import math\n" + re.sub(r"(?m)^(?:  )+", lambda found: step * (len(found[0]) // 2), text)


def _sizes(text, hidden):
    """The size of the layout, each time that CPython makes it."""
    sizes = set()
    cute = SimpleNamespace(make_layout=lambda shape: sizes.add(shape[1]), jit=lambda function: function)
    module = SimpleNamespace(n=13, max=min)

    def importer(name, *rest):
        return module if name == "hidden" else __import__(name, *rest)

    builtins = __builtins__ | {"print": lambda *values: None, "__import__": importer}
    with contextlib.suppress(Exception):
        exec(text, hidden | {"cute": cute, "__builtins__": builtins, "__name__": "program"})
        return sizes
    return set()


def cases(seeds):
    """For each seed: a program that runs, how tilescope reads it, and what CPython gives."""
    hidden = {}
    exec(HIDDEN, hidden)
    for seed in seeds:
        writer = PythonWriter(seed)
        while not (sizes := _sizes(text := writer.program(), hidden)):
            writer = PythonWriter(writer.rng.random())
        yield text, writer.is_tricky, _read, sizes


def _read(text):
    memory = ts.parse_memory(text)
    return memory.shape[1], memory.notes
