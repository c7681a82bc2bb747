"""The benchmark's programs in C with POSIX threads, for GenMC."""

import re

HEADERS = "#include <pthread.h>\n#include <stdatomic.h>\n"

THREAD = re.compile(r"^P\d+ \((?P<parameters>.*)\) \{\n(?P<body>[^}]*)\}", re.MULTILINE)

# The variables and the body of each kernel's twin. `me` is the thread's number.
CONTENDERS = {
    "cas-lock": (
        "atomic_int lock; int total;",
        """int open = 0;
        while (!atomic_compare_exchange_strong_explicit(&lock, &open, 1, memory_order_acquire,
                                                        memory_order_relaxed))
            open = 0;
        total += SHARE;
        atomic_store_explicit(&lock, 0, memory_order_release);""",
    ),
    "ticket-lock": (
        "atomic_int issued, serving; int total;",
        """int ticket = atomic_fetch_add_explicit(&issued, 1, memory_order_relaxed);
        while (atomic_load_explicit(&serving, memory_order_acquire) != ticket)
            ;
        total += SHARE;
        atomic_store_explicit(&serving, ticket + 1, memory_order_release);""",
    ),
    "cas-retry": (
        "atomic_int total;",
        """int seen = atomic_load_explicit(&total, memory_order_relaxed);
        while (!atomic_compare_exchange_strong_explicit(&total, &seen, seen + SHARE,
                                                        memory_order_relaxed, memory_order_relaxed))
            ;""",
    ),
    "grid-barrier": (
        "atomic_int arrived; int slots[COUNT], seen[COUNT];",
        """slots[me] = 1;
        atomic_fetch_add_explicit(&arrived, 1, memory_order_acq_rel);
        while (atomic_load_explicit(&arrived, memory_order_acquire) != COUNT)
            ;
        seen[me] = slots[(me + 1) % COUNT];""",
    ),
}


def of_litmus_test(text: str) -> str:
    threads = list(THREAD.finditer(text))
    names = sorted({name for each in threads for name in re.findall(r"\* (\w+)", each[1])})
    lines = [HEADERS, *(f"atomic_int {name}[1];" for name in names)]
    lines += [
        f"void *p{i}(void *unused) {{\n{t['body']}return 0; }}" for i, t in enumerate(threads)
    ]
    starts = "".join(f"pthread_create(&t, 0, p{i}, 0);\n" for i in range(len(threads)))
    return "\n".join([*lines, f"int main(void) {{ pthread_t t;\n{starts}return 0; }}\n"])


def of_contenders(name: str, count: int, are_alike: bool) -> str:
    """Threads that are alike get the same argument, which is how GenMC knows that they are."""
    variables, body = CONTENDERS[name]
    starts = "".join(
        f"pthread_create(&t, 0, run, (void *){0 if are_alike else i});\n" for i in range(count)
    )
    return (
        f"{HEADERS}#define COUNT {count}\n#define SHARE {'1' if are_alike else '(me + 1)'}\n"
        f"{variables}\nvoid *run(void *given) {{ int me = (long)given;\n{body}\nreturn 0; }}\n"
        f"int main(void) {{ pthread_t t;\n{starts}return 0; }}\n"
    )
