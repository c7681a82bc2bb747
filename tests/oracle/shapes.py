"""Outlines of programs, each aimed at some part of the models and filled with random pieces."""

from collections.abc import Callable
from random import Random

from oracle import syntax as s
from oracle.pieces import FOR_LOAD, FOR_STORE, Pieces
from oracle.style import Style, random_style, synchronising_style

Body = list[s.Statement]
Shape = Callable[[Random, Callable[[], Pieces]], list[Body]]

LOCATIONS = ["x", "y", "z"]


def free_form(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    threads = [new_thread() for _ in range(rng.choice([1, 2, 2, 2, 2, 3, 3]))]
    return [
        [statement for _ in range(rng.randint(1, 3)) for statement in thread.anything(depth=2)]
        for thread in threads
    ]


def ring(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Each thread starts where the one before ended, as in store buffering, IRIW and their kin."""
    size = rng.choice([2, 2, 3, 3, 4])
    meeting_points = [LOCATIONS[position % 3] for position in range(size)]
    if size == 4:
        meeting_points = rng.choice([list("xxyy"), list("xxyz")])
    elif size == 3 and rng.random() < 0.4:
        meeting_points = list("xxy")
    # At each point, whether the thread that ends there and the one that starts there write.
    roles = [
        rng.choice([(True, False), (True, False), (False, True), (True, True)]) for _ in range(size)
    ]
    fences = rng.choice([0, 0.4, 1])
    bodies = []
    for number in range(size):
        thread, following = new_thread(), (number + 1) % size
        first, last = meeting_points[number], meeting_points[following]
        body = [thread.write(first) if roles[number][1] else thread.read(first)]
        if first != last or not (roles[number][1] and roles[following][0]):
            if thread.chance(fences):
                body.append(thread.fence())
            body.append(thread.write(last) if roles[following][0] else thread.read(last))
        bodies.append(body)
    return bodies


def hand_over(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """The data x behind the flag y, which others may relay, update or overwrite."""

    def data_access(thread: Pieces, writes: bool) -> s.Statement:
        plain = thread.chance(0.6)
        if writes:
            mode = None if plain else thread.mode(FOR_STORE)
            return s.Store(thread.pointer("x"), thread.constant(), mode)
        return thread.keep(s.Load(thread.pointer("x"), None if plain else thread.mode(FOR_LOAD)))

    def maybe_fence(thread: Pieces) -> Body:
        return [thread.fence()] if thread.chance(fences) else []

    fences = rng.choice([0, 0.5, 1])
    producer = new_thread()
    bodies = [
        [data_access(producer, True), *maybe_fence(producer), producer.write("y", s.Literal(1))]
    ]
    if producer.chance(0.4):
        bodies[0].append(s.Store(producer.pointer("y"), s.Literal(2), s.Mode("relaxed")))

    flag = "y"
    middles: list[list[str]] = [
        [],
        [],
        [],
        ["update"],
        ["update", "update"],
        ["write"],
        ["write"],
        ["relay"],
    ]
    for middle in rng.choice(middles):
        other = new_thread()
        if middle == "update":
            add = s.Update("fetch_add", other.pointer("y"), s.Literal(2), s.Mode("relaxed"))
            bodies.append([s.Evaluate(add)])
        elif middle == "write":
            bodies.append([other.write("y")])
        else:
            flag = "z"
            bodies.append(
                [other.read("y"), *maybe_fence(other), other.write(flag, other.register())]
            )

    consumer = new_thread()
    if consumer.chance(0.3):
        wait = consumer.wait(flag)
        return [
            *bodies,
            [wait, *maybe_fence(consumer), data_access(consumer, consumer.chance(0.3))],
        ]
    look, seen = consumer.read(flag), consumer.register()
    use = [*maybe_fence(consumer), data_access(consumer, consumer.chance(0.3))]
    return [*bodies, [look, s.If(seen, use)] if consumer.chance(0.7) else [look, *use]]


def sc_order(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Store buffering on x and z whose first thread is split in two, linked by a weaker pair."""
    first, second, third = new_thread(), new_thread(), new_thread()
    link = rng.choice("xyyz")
    strong, weak = s.Mode("seq_cst"), s.Mode("relaxed")

    def between(thread: Pieces) -> tuple[s.Mode, Body]:
        fence = s.Fence(thread.flags(), s.Mode("seq_cst", "device" if thread.scoped else None))
        return (weak, [fence]) if thread.chance(0.4) else (strong, [])

    def store(name: str, value: int, mode: s.Mode) -> s.Statement:
        return s.Store(s.Pointer(name), s.Literal(value), mode)

    def load(thread: Pieces, name: str, mode: s.Mode) -> s.Statement:
        return thread.keep(s.Load(s.Pointer(name), mode))

    mode, fence = between(first)
    start = [store("x", 1, mode), *fence, store(link, 2, s.Mode("release"))]
    mode, fence = between(second)
    middle = [load(second, link, s.Mode("acquire")), *fence, load(second, "z", mode)]
    mode, fence = between(third)
    end = [store("z", 1, mode), *fence, load(third, "x", mode)]
    if link == "x" and rng.random() < 0.5:
        start = [store("x", 1, weak)]
    return [start, middle, end]


def phases(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Accesses between barriers, which some threads skip, repeat or meet in another order."""
    labels = rng.choice([["B1"], ["B1"], ["B1", "B2"], ["B1", "B1"]])
    looping = rng.random() < 0.2
    bodies = []
    for _ in range(rng.choice([2, 2, 3])):
        thread = new_thread()
        body: Body = []
        for label in labels[:: -1 if thread.chance(0.2) else 1]:
            body += [thread.access(rng.choice("xxy")) for _ in range(rng.choice([0, 1, 1, 2]))]
            if thread.chance(0.15):
                body.append(s.If(thread.guard(), [thread.barrier(label)]))
            elif thread.chance(0.95):
                body.append(thread.barrier(label))
        if looping:
            body = thread.counted_loop(body)
        bodies.append([*body, thread.access(rng.choice("xxy"))])
    return bodies


def thin_air(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Load buffering in which each write may depend on its thread's read."""
    size = rng.choice([2, 2, 3])
    bodies = []
    for number in range(size):
        thread, target = new_thread(), LOCATIONS[(number + 1) % size]
        body = [thread.read(LOCATIONS[number])]
        if thread.chance(0.3):
            guard, then = thread.guard(), [thread.write(target)]
            body.append(s.If(guard, then, [thread.write(target)] if thread.chance(0.3) else []))
        else:
            body.append(thread.write(target, thread.dependent_value()))
        bodies.append(body + (thread.anything(depth=0) if thread.chance(0.2) else []))
    return bodies


def one_location(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Coherence and atomicity, where plain and atomic accesses meet."""
    threads = [new_thread() for _ in range(rng.choice([2, 2, 3]))]
    return [
        [
            thread.keep(thread.update("x")) if thread.chance(0.25) else thread.access("x")
            for _ in range(rng.randint(1, 5 - len(threads)))
        ]
        for thread in threads
    ]


def one_expression(rng: Random, new_thread: Callable[[], Pieces]) -> list[Body]:
    """Several accesses in one statement, which C leaves unsequenced or skips."""
    writer, user = new_thread(), new_thread()
    count = rng.choice([2, 2, 2, 3])
    body: Body = [user.access(user.location())] if user.chance(0.3) else []
    if user.chance(0.15):
        sides = [s.Not(user.load(user.location())) for _ in range(2)]
        body.append(s.While(s.Binary(rng.choice(["&&", "||", "&"]), *sides), []))
    elif user.chance(0.25):
        body.append(s.Store(*user.place_and_value("x", count), user.mode_or_plain(FOR_STORE)))
    else:
        body.append(user.keep(user.several_accesses(count)))
    if user.chance(0.4):
        body.append(user.access(user.location()))
    return [
        [writer.write("x"), writer.write("y") if writer.chance(0.7) else writer.read("y")],
        body,
    ]


# Repeats are weights. The rarer clauses of the models show only where scopes do not get in the way.
RECIPES: list[tuple[Shape, Callable[[Random], Style]]] = [
    *[(free_form, random_style)] * 4,
    *[(ring, random_style), (hand_over, random_style), (phases, random_style)] * 2,
    *[(hand_over, synchronising_style)] * 2,
    (ring, synchronising_style),
    (sc_order, synchronising_style),
    (thin_air, random_style),
    (one_location, random_style),
    (one_expression, random_style),
    (one_expression, synchronising_style),
]
