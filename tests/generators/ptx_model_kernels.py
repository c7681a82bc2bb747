"""Small CUDA kernels that hand data on through atomics, or that are like litmus tests."""

import random

PRELUDE = """#include <cooperative_groups.h>
#include <cuda/atomic>
#define AT(place, scope) cuda::atomic_ref<int, cuda::thread_scope_##scope>(place)
#define ORDER(order) cuda::memory_order_##order
#define FENCE(order, scope) cuda::atomic_thread_fence(ORDER(order), cuda::thread_scope_##scope)
"""
SHAPES = [(2, 1), (1, 2), (2, 2), (2, 2), (3, 1), (1, 3)]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.grid, self.block = self.random.choice(SHAPES)
        self.threads: list[list[str]] = [[] for _ in range(self.grid * self.block)]
        self.results = 0
        self.narrowness = self.random.choice([0, 0, 0.15, 0.4])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def scope(self) -> str:
        wide = self.random.choice(["device", "device", "system"])
        return "block" if self.chance(self.narrowness) else wide

    def result(self) -> str:
        self.results += 1
        return f"out[{self.results - 1}]"

    def fence(self, *orders: str) -> str:
        return f"FENCE({self.random.choice(['acq_rel', 'seq_cst', *orders])}, {self.scope()});"

    def write(self, place: str, order: str, value: str = "1") -> str:
        call = self.random.choice(["store", "store", "fetch_add", "exchange"])
        return f"AT({place}, {self.scope()}).{call}({value}, ORDER({order}));"

    def read(self, place: str, order: str) -> str:
        call = "fetch_or(0, " if self.chance(0.2) else "load("
        return f"AT({place}, {self.scope()}).{call}ORDER({order}))"

    def send(self, flag: str) -> list[str]:
        return self.random.choice(
            [
                [self.write(flag, "release")],
                [self.write(flag, "release")],
                [self.write(flag, "seq_cst")],
                [self.fence("release"), self.write(flag, "relaxed")],
                [self.fence("release", "acquire"), self.write(flag, "relaxed")],
                [self.write(flag, "release", "0"), self.write(flag, "relaxed")],
                [self.write(flag, "relaxed")],
            ]
        )

    def receive(self, flag: str) -> list[str]:
        """It opens a block."""
        relaxed = f"if ({self.read(flag, 'relaxed')}) {{"
        return self.random.choice(
            [
                [f"if ({self.read(flag, 'acquire')}) {{"],
                [f"if ({self.read(flag, 'acquire')}) {{"],
                [f"if ({self.read(flag, 'seq_cst')}) {{"],
                [relaxed, self.fence("acquire")],
                [relaxed, self.fence("acquire", "release")],
                [relaxed, f"{self.read(flag, 'acquire')};"],
                [relaxed],
            ]
        )

    def place(self, name: str, index: int, *threads: int) -> str:
        is_one_block = len({thread // self.block for thread in threads}) == 1
        return f"{name}{'_here' if is_one_block and self.chance(0.5) else ''}[{index}]"

    def hand_over(self) -> None:
        """The data, or a flag itself, passes along a chain of threads."""
        count = len(self.threads)
        chain = self.random.sample(range(count), min(count, self.random.choice([2, 3])))
        flags = [self.place("flag", i, *chain[i : i + 2]) for i in range(len(chain) - 1)]
        data = flags[0] if self.chance(0.2) else self.place("data", 0, chain[0], chain[-1])
        if data != flags[0]:
            self.threads[chain[0]].append(f"{data} = 7;")
        elif "_here" in data and chain[0] // self.block != chain[-1] // self.block:
            data = "data[0]"
        for i, flag in enumerate(flags):
            self.threads[chain[i]] += self.send(flag) + ["}"] * (i > 0)
            self.threads[chain[i + 1]] += self.receive(flag)
        self.threads[chain[-1]] += [f"{self.result()} = {data}++;", "}"]
        for other in set(range(count)) - set(chain):
            if self.chance(0.5):
                self.threads[other].append(f"{self.read(flags[-1], 'relaxed')};")

    def litmus(self) -> None:
        """Only atomics, so that the outcomes show the model."""
        chosen = self.random.sample(self.threads, min(3, len(self.threads)))
        for index, lines in enumerate(chosen):
            value = "1"
            for step in range(2):
                place = f"flag[{(index + step) % self.random.choice([2, len(chosen)])}]"
                if step and self.chance(0.5):
                    lines.append(self.fence("seq_cst"))
                if self.chance(0.5):
                    order = self.random.choice(["relaxed", "relaxed", "release", "seq_cst"])
                    lines.append(self.write(place, order, value))
                    continue
                order = self.random.choice(["relaxed", "relaxed", "acquire", "seq_cst"])
                lines.append(f"int r{step} = {self.result()} = {self.read(place, order)};")
                value = self.random.choice(["1", f"r{step} + 1"])


def random_kernel(seed: int) -> str:
    writer = Writer(seed)
    if writer.chance(0.6):
        writer.hand_over()
    else:
        writer.litmus()
    terms = [f"out[{i}]" for i in range(writer.results)] + ["flag[0]", "flag[1]"]
    lines = [
        f"// @Kernel: seed{seed}",
        f"// @Launch: grid={writer.grid} block={writer.block}",
        "// @Input: data = zeros(1), flag = zeros(3), out = zeros(6)",
        "// @Output: forall (" + " && ".join(f"{term} >= 0" for term in terms) + ")",
        f"__global__ void seed{seed}(int *data, int *flag, int *out) {{",
        "__shared__ int data_here[1], flag_here[2];",
    ]
    if any("_here" in line for thread in writer.threads for line in thread):
        lines += ["if (threadIdx.x == 0) data_here[0] = flag_here[0] = flag_here[1] = 0;"]
        lines += ["__syncthreads();"]
    for index, thread in enumerate(writer.threads):
        lines += [f"if (blockIdx.x * blockDim.x + threadIdx.x == {index}) {{", *thread, "}"]
    return "\n".join([*lines, "}", ""])


def fenced_kernel(seed: int) -> str:
    """Blocks hand data on, with fences and barriers strewn between the data and the atomics."""
    chooser = random.Random(seed)
    fences = ["__threadfence();"] * 8 + ["__threadfence_block();"]
    fences += ["FENCE(acq_rel, device);"] * chooser.choice([0, 0, 3])

    def between() -> str:
        """It has one fence at most, since the general search tries their every order."""
        who = chooser.choice(["", "if (T == 0) ", "if (T == 1) "])
        steps = [who + chooser.choice(fences), "__syncthreads();", "__syncthreads();"]
        steps = chooser.sample(steps, chooser.choice([1, 2, 3, 3]))
        if chooser.random() < 0.1:
            steps.append(chooser.choice(["if (T) return;", "__syncwarp();"]))
        return " ".join(steps)

    writer, reader = (chooser.choice(["", "if (T == 0) ", "if (T == 1) "]) for _ in range(2))
    write, read = f"{writer}data[2 * B + T] = 1;", f"{reader}out[T] = data[T] + data[3 - T];"
    share = f"{between()} __syncthreads();"
    body = chooser.choice(
        [
            f"{write}\n{between()}\nif (T == 0) {{ go = atomicAdd(flag, 1) == 1; }}\n{share}\n"
            f"if (go) {{ {between()}\n{read} }}",
            f"if (T == 0) while (atomicCAS(flag, 0, 1)) {{}}\n{share}\n{writer}data[T]++;\n"
            f"{between()}\nif (T == 0) atomicExch(flag, 0);",
            f"if (B == 0) {{ {write}\n{between()}\nif (T == 0) atomicExch(flag, 1); }} else {{\n"
            f"if (T == 0) while (!AT(*flag, device).load(ORDER(relaxed))) {{}}\n{share}\n{read} }}",
            f"if (B == 0) {{ {write}\n{between()}\n"
            "if (T == 0 && !AT(flag[0], device).load(ORDER(relaxed))) atomicExch(flag + 1, 1);\n"
            f"}} else {{ if (T == 1) atomicExch(flag, 1);\n{between()}\n"
            f"if (T == 0 && AT(flag[1], device).load(ORDER(relaxed))) out[0] = data[1]; }}",
        ]
    )
    return (
        f"// @Kernel: seed{seed}\n// @Launch: grid=2 block=2\n"
        "// @Input: data = zeros(4), flag = zeros(2), out = zeros(2)\n"
        f"__global__ void seed{seed}(int *data, int *flag, int *out) {{\n"
        f"__shared__ bool go; unsigned T = threadIdx.x, B = blockIdx.x;\n{body}\n}}\n"
    )


def grid_kernel(seed: int) -> str:
    """Accesses between barriers of the grid, which some threads or blocks may miss."""
    chooser = random.Random(seed)
    grid, block = chooser.choice(SHAPES)
    sync = "cooperative_groups::this_grid().sync();"
    lines = []
    for step in range(chooser.randint(2, 4)):
        who = chooser.choice([f"ID == {chooser.randrange(grid * block)}", "blockIdx.x == 1"])
        access = [
            f"data[ID] = {step + 1};",
            f"out[ID] += data[(ID + 1) % {grid * block}];",
            "if (ID == 1) atomicExch(flag, 1);",
            "if (ID == 0) out[0] += atomicAdd(flag, 0);",
        ]
        waits = "if (ID == 0) while (!atomicAdd(flag, 0)) {}"
        others = ["", f"if ({who}) return;", f"if ({who}) {sync}", waits]
        lines += [chooser.choice(access), chooser.choice([sync] * 10 + others)]
    return (
        f"// @Kernel: seed{seed}\n// @Launch: grid={grid} block={block}\n"
        "// @Input: data = zeros(4), flag = zeros(1), out = zeros(4)\n"
        "// @Output: forall (out[0] >= 0)\n"
        f"__global__ void seed{seed}(int *data, int *flag, int *out) {{\n"
        "unsigned ID = blockIdx.x * blockDim.x + threadIdx.x;\n" + "\n".join([*lines, "}\n"])
    )
