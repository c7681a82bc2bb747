"""Seeded random GLSL shaders that are small enough for the general search.

Each access is on a line of its own, and is made by one or two chosen invocations. An invocation
folds what it reads into `r`, which it stores in `seen` at the end, so that outcomes tell executions
apart. Some launches are wide, with most invocations idle, since the choice of a search depends on
the size.
"""

from random import Random

# Invocations in all, in a work-group, and in a sub-group.
LAUNCHES = [
    (2, 2, 1),
    (3, 1, 1),
    (4, 2, 2),
    (6, 3, 2),
    (8, 4, 2),
    (8, 8, 4),
    (18, 2, 1),
    (18, 9, 4),
]
ACTIVE = 3

FENCES = ["memoryBarrier", "memoryBarrierBuffer", "memoryBarrierShared", "groupMemoryBarrier"]
UPDATES = ["atomicAdd", "atomicAnd", "atomicOr", "atomicMax", "atomicExchange"]
SCOPES = ["gl_ScopeSubgroup", "gl_ScopeWorkgroup", "gl_ScopeDevice"]
BUFFER, SHARED = "gl_StorageSemanticsBuffer", "gl_StorageSemanticsShared"
CLASSES = [BUFFER, SHARED, f"{BUFFER} | {SHARED}"]
RELEASE, ACQUIRE, BOTH = (
    f"gl_Semantics{each}" for each in ("Release", "Acquire", "AcquireRelease")
)
AVAILABLE, VISIBLE = " | gl_SemanticsMakeAvailable", " | gl_SemanticsMakeVisible"

Lines = list[str]


class Writer:
    """Writes one shader. Its style is chosen first, so that its statements tend to interact."""

    def __init__(self, seed: int) -> None:
        self.random = random = Random(f"shader {seed}")
        self.items, self.group, self.sub_group = random.choice(LAUNCHES)
        self.has_vulkan_model = random.random() < 0.4
        pool = min(self.items, self.group + random.choice([0, 1, 2]))
        self.active = random.sample(range(max(pool, 2)), min(ACTIVE, max(pool, 2)))
        words = ["a[0]", "a[1]", "b[0]", "s[0]", "s[1]"]
        self.words = random.sample(words, random.choice([1, 2, 2, 3]))
        self.plain_share = random.choice([0, 0, 0.3, 1, 1])
        self.fence_share = random.choice([0, 0.4, 0.9])
        self.mixes_scopes = random.random() < 0.15
        self.values = 0
        self.functions: Lines = []

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def qualifier(self) -> str:
        choices = ["", "coherent", "coherent", "coherent"]
        if self.has_vulkan_model:
            choices += ["workgroupcoherent", "subgroupcoherent", "nonprivate"]
        return self.random.choice(choices)

    def atomic(self, word: str, value: str) -> str:
        scope = self.random.choice(SCOPES[1:]) if self.mixes_scopes else "gl_ScopeDevice"
        relaxed = f"{scope}, 0, gl_SemanticsRelaxed"
        update = f"{self.random.choice(UPDATES)}({word}, {value}, {relaxed})"
        return self.random.choice(
            [
                f"{update};",
                f"{update};",
                f"r = r * 16u + {update};",
                f"r = r * 16u + atomicLoad({word}, {relaxed});",
                f"atomicStore({word}, {value}, {relaxed});",
                f"r = r * 16u + atomicCompSwap({word}, {self.random.randrange(3)}u, {value});",
            ]
        )

    def access(self) -> Lines:
        self.values += 1
        word = self.random.choice(self.words)
        value = "(r & 7u) + 1u" if self.chance(0.15) else f"{self.values}u"
        if self.chance(self.plain_share):
            statement = self.random.choice([f"{word} = {value};", f"r = r * 16u + {word};"])
        else:
            statement = self.atomic(word, value)
        who = self.random.sample(self.active, 2 if self.chance(0.1) else 1)
        test = " || ".join(f"id == {each}u" for each in who)
        if self.chance(0.1):
            test = f"({test}) && r != 0u"
        fence = self.fence() if self.chance(self.fence_share / 4) else ""
        return [f"if ({test}) {{ {statement} {fence} }}"]

    def semantics(self, order: str) -> str:
        flushes = self.has_vulkan_model and self.chance(0.5)
        order += AVAILABLE if flushes and order != ACQUIRE else ""
        order += VISIBLE if flushes and not order.startswith(RELEASE) else ""
        return f"{self.random.choice(CLASSES)}, {order}"

    def fence(self) -> str:
        if self.chance(0.75):
            return f"{self.random.choice(FENCES)}();"
        order = self.random.choice([RELEASE, ACQUIRE, BOTH])
        return f"memoryBarrier({self.random.choice(SCOPES)}, {self.semantics(order)});"

    def barrier(self) -> Lines:
        barrier = "barrier();"
        if self.chance(0.3):
            group, scope = self.random.choice(SCOPES[:2]), self.random.choice(SCOPES)
            order = self.random.choice([BOTH, BOTH, BOTH, RELEASE, ACQUIRE])
            barrier = f"controlBarrier({group}, {scope}, {self.semantics(order)});"
        before, after = ([self.fence()] * self.chance(self.fence_share) for _ in range(2))
        lines = [*before, barrier, *after]
        if self.chance(0.85):
            return lines
        name = f"meet{len(self.functions)}"
        self.functions += [f"void {name}() {{", *lines, "}"]
        return [f"{name}();"]

    def body(self) -> Lines:
        lines = self.access()
        for _ in range(self.random.randint(1, 4)):
            lines += self.barrier() if self.chance(0.55) else []
            lines += self.access()
        if self.values <= 2 and self.chance(0.5):
            lines = ["for (int turn = 0; turn < 2; turn++) {", *lines, *self.barrier(), "}"]
        if any(word.startswith("s") for word in self.words):
            lines = ["if (gl_LocalInvocationIndex == 0u) s = uint[](0u, 0u);", "barrier();", *lines]
        return lines

    def shader(self) -> str:
        body = self.body()
        terms = [word for word in self.words if not word.startswith("s")]
        terms += [f"seen[{each}]" for each in self.active]
        lines = [
            f"// @Launch: global={self.items} subgroup={self.sub_group}",
            f"// @Input: a = zeros(2), b = zeros(1), seen = zeros({self.items})",
            f"// @Output: forall ({' or '.join(f'{term} != 99999999' for term in terms)})",
            "#version 450",
            "#extension GL_KHR_memory_scope_semantics : require",
            "#pragma use_vulkan_memory_model" if self.has_vulkan_model else "",
            f"layout(local_size_x = {self.group}) in;",
            f"layout(binding = 0) {self.qualifier()} buffer A {{ uint a[]; }};",
            f"layout(binding = 1) {self.qualifier()} buffer B {{ uint b[]; }};",
            "layout(binding = 2) buffer Seen { uint seen[]; };",
            "shared uint s[2];",
            *self.functions,
            "void main() {",
            "uint id = gl_GlobalInvocationID.x, r = 0u;",
            *body,
            "seen[id] = r;",
            "}",
        ]
        return "\n".join(lines) + "\n"


def random_shader(seed: int) -> str:
    return Writer(seed).shader()
