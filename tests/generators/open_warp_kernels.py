"""Seeded random CUDA kernels with exits, masks and warp barriers, for the prover.

Each is a row of steps that are clean as they stand, and of which one in a few has a slip: a wrong
mask or guard, a missing barrier, or a partner beyond those that the barrier holds.
"""

from random import Random

from generators.open_kernels import OpenKernel

PARAMETERS = "const int *in, int *out, int n"
PRELUDE = """\
  __shared__ int s[128];
  int t = threadIdx.x, lane = t % 32, g = blockIdx.x * blockDim.x + t, v = in[g];
"""
EXITS = ["t >= n", "g >= n", "t / 32 >= n", "lane >= 16", "t >= 32", "t % 2", "v > 2", "n > 3"]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def usually(self, right: str, *wrong: str) -> str:
        return self.random.choice(wrong) if self.random.random() < 0.1 else right

    def team(self) -> tuple[str, str, int]:
        """A guard, the mask of the lanes that meet under it, and how far their partners may be."""
        width = self.random.choice([2, 4, 16])
        tile = f"{(1 << width) - 1}u << (lane & {32 - width})"
        guard, mask, reach = self.random.choice(
            [
                ("true", "~0u", 32),
                ("t < 32", "~0u", 32),
                ("true", tile, width),
                (f"lane / {width} % 2", tile, width),
                (f"lane < {width}", f"{(1 << width) - 1}u", width),
                ("lane >= 16", "0xffff0000u", 16),
                ("true", "lane < 16 ? 0xffffu : 0xffff0000u", 16),
                (test := self.random.choice(["t < n", "v > 1", "t / 4 % 2"]), f"BALLOT {test}", 4),
                ("v > 1", "__activemask()", 2),
            ]
        )
        mask = self.usually(mask, "~0u", "0xffffu", "15u << (lane & 28)", "1u << lane")
        return self.usually(guard, "true", "lane < 8", "t < n", f"!({guard})"), mask, reach

    def in_team(self, body: str) -> str:
        guard, mask, reach = self.team()
        body = body.replace("PARTNER", self.usually(str(reach // 2), str(reach), "1"))
        if mask.startswith("BALLOT"):
            ballot = f"__ballot_sync(~0u, {mask.removeprefix('BALLOT ')})"
            return f"{{ unsigned m = {ballot}; if ({guard}) {{ {body} }} }}"
        return f"if ({guard}) {{ unsigned m = {mask}; {body} }}"

    def exchange(self, barrier: str, partner: str) -> str:
        first, second = (
            self.usually(barrier, ""),
            self.usually(barrier, "", "__syncwarp(1u << lane);"),
        )
        return f"s[t] = v; {first} v += s[{partner}]; {second}"

    def step(self, depth: int) -> str:
        pick = self.random.choice
        match pick(["exit", "block", "block", "warp", "warp", "shuffle", "vote", "loop", "branch"]):
            case "exit":
                return f"{pick(['', 's[t] = 1; ', 'out[g] = s[t]; '])}if ({pick(EXITS)}) return;"
            case "block":
                partner = pick(["0", "t / 2", "t ^ 1", "blockDim.x - 1 - t"])
                return self.exchange(self.usually("__syncthreads();", "__syncwarp();"), partner)
            case "warp":
                return self.in_team(self.exchange("__syncwarp(m);", "t ^ PARTNER"))
            case "shuffle":
                kind = pick(
                    ["xor_sync(m, v, PARTNER)", "up_sync(m, v, 1)", "sync(m, v, lane & -PARTNER)"]
                )
                return self.in_team(f"v += __shfl_{kind};")
            case "vote":
                test = pick(["__any_sync(m, v > 2)", "__popc(__ballot_sync(m, v > 2)) > 1"])
                return self.in_team(f"if ({self.usually(test, 'v > 2')}) __syncwarp(m);")
            case "loop" if depth < 2:
                i = f"i{depth}"
                head = pick(
                    [
                        f"int {i} = 0; {i} < n; {i}++",
                        f"int {i} = 0; {i} < 2; {i}++",
                        f"int {i} = t; {i} < n; {i} += blockDim.x",
                        f"int {i} = t / 32; {i} < n; {i} += 2",
                        f"int {i} = 0; {i} < 3 && in[{pick(['0', 't', 't / 32'])}] != {i}; {i}++",
                    ]
                )
                return f"for ({head}) {{ {self.steps(depth + 1, 2)} }}"
            case "branch" if depth < 2:
                return f"if (!({pick(EXITS)})) {{ {self.steps(depth + 1, 2)} }}"
        return "__syncthreads();"

    def steps(self, depth: int, most: int) -> str:
        return "\n  ".join(self.step(depth) for _ in range(self.random.randint(1, most)))


def open_warp_kernel(seed: int) -> OpenKernel:
    writer, name = Writer(seed), f"warps{seed}"
    start = writer.random.choice(["", "s[t] = 0;\n  __syncthreads();\n  "])
    end = writer.random.choice(["", "  out[g] = v;\n"])
    body = f"{PRELUDE}  {start}{writer.steps(0, 3)}\n{end}"
    size = writer.random.choice(["<= 128", "== 64", "== 64", "== 32", "== 48"])
    source = f"__global__ void {name}({PARAMETERS}) {{\n{body}}}\n"
    return OpenKernel(name, source, [f"blockDim.x {size}"])
