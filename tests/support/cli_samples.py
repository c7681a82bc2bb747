"""Small inputs for the tests of the command line."""

from pathlib import Path

# Passes, with the outcomes 0:r0=0 and 0:r0=1.
PASSING = """C Pass
{ }
P0 (atomic_int* x) {
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
P1 (atomic_int* x) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
}
exists (0:r0=1)
"""

# The write at line 4 races with the read at line 7.
RACY = """C Race
{ }
P0 (int* x) {
  *x = 1;
}
P1 (int* x) {
  int r0 = *x;
}
exists (1:r0=1)
"""

# rc11 lets both threads read 0, and sc does not.
STORE_BUFFERING = """C SB
{ }
P0 (atomic_int* x, atomic_int* y) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
}
P1 (atomic_int* x, atomic_int* y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r0=0 /\\ 1:r0=0)
"""

# The loop needs a bound of 4.
LOOPING = """C Loop
{ }
P0 (atomic_int* x) {
  int r0 = 0;
  while (r0 < 3) {
    atomic_store_explicit(x, 1, memory_order_relaxed);
    r0 = r0 + 1;
  }
}
exists (0:r0=3)
"""

# The mistake is at line 4, column 12.
BROKEN = """C Broken
{ }
P0 (int* x) {
  int r0 = ;
}
exists (0:r0=1)
"""


def readers(count: int) -> str:
    """One writer and `count` readers, which have 2**count executions."""
    threads = "".join(
        f"P{n} (atomic_int* x) {{ int r0 = atomic_load_explicit(x, memory_order_relaxed); }}\n"
        for n in range(1, count + 1)
    )
    writer = "P0 (atomic_int* x) { atomic_store_explicit(x, 1, memory_order_relaxed); }\n"
    return f"C Readers\n{{ }}\n{writer}{threads}exists (1:r0=1)\n"


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_files(folder: Path, files: dict[str, str | bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))


def message_passing(order: str, data: str = "atomic", observed: str = "1:r0=1 /\\ 1:r1=0") -> str:
    """The flag is stored with `order`. Plain data is read only once the flag is seen."""
    relaxed = "memory_order_relaxed, memory_scope_device"
    write, read = "*x = 1;", "int r1 = 0; if (r0) { r1 = *x; }"
    if data == "atomic":
        write = f"atomic_store_explicit(x, 1, {relaxed});"
        read = f"int r1 = atomic_load_explicit(x, {relaxed});"
    parameters = f"(global {'atomic_int' if data == 'atomic' else 'int'}* x, global atomic_int* y)"
    return f"""OPENCL mp
{{ [x] = 0; [y] = 0; }}
P0@wg 0, dev 0 {parameters} {{
  {write}
  atomic_store_explicit(y, 1, memory_order_{order}, memory_scope_device);
}}
P1@wg 1, dev 0 {parameters} {{
  int r0 = atomic_load_explicit(y, memory_order_acquire, memory_scope_device);
  {read}
}}
exists ({observed})
"""
