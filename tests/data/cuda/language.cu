// C++ in device code. Each kernel runs as one thread, and must leave what its @Output says.
// @Launch: grid=1 block=1
// @Input: out = zeros(8), n = 3
#include <new>

struct Pair { int a; float b; };
struct Tail { char tag; long long big; short small[3]; };
__device__ Pair make_pair(int a) { return {a, a * 0.5f}; }
__device__ Tail grow(Tail t) { t.big <<= 33; t.small[1]++; return t; }
__device__ void exchange(int &a, int &b) { int t = a; a = b; b = t; }

// @Kernel: structs
// @Output: forall (out[0] == 3 and out[1] == 15 and out[2] == 6 and out[3] == 3 and out[4] == 8)
// @Output: forall (out[5] == 9 and out[6] == 3)
__global__ void structs(int *out, int n) {
    Pair p = make_pair(n);
    out[0] = p.a;
    out[1] = p.b * 10;
    Tail t = {'x', n, {1, 7, 2}}, u = grow(t);
    out[2] = u.big >> 32;
    out[3] = t.big;
    out[4] = u.small[1];
    int x = n, y = 9;
    exchange(x, y);
    out[5] = x;
    out[6] = y;
}

struct Counter {
    int *count;
    int weight = 2;
    __device__ Counter(int *count) : count(count) { *count += 1; }
    __device__ Counter(const Counter &other) : count(other.count), weight(5) { *count += 10; }
    __device__ ~Counter() { *count += 100 * weight; }
    __device__ int operator()(int x) const { return x * weight; }
};
__device__ Counter made(int *count) { Counter c(count); c.weight = 3; return c; }
__device__ int by_value(Counter c) { return c(1); }

// @Kernel: lifetimes
// @Output: forall (out[0] == 811 and out[1] == 9 and out[2] == 5 and out[3] == 402)
__global__ void lifetimes(int *out, int n) {
    {
        Counter c = made(out);
        out[1] = c(n);
        out[2] = by_value(c);
    }
    for (int i = 0; i < n; i++) {
        Counter c(out + 3);
        if (i == 0)
            continue;
        break;
    }
}

template <class F> __device__ int twice(F f, int x) { return f(f(x)); }
template <class... T> __device__ int sum(T... values) { return (values + ...); }
template <int N> __device__ int factorial() {
    if constexpr (N == 0) return 1; else return N * factorial<N - 1>();
}

// @Kernel: lambdas
// @Output: forall (out[0] == 7 and out[1] == 2 and out[2] == 18 and out[3] == 6 and out[4] == 120)
// @Output: forall (out[5] == 3 and out[6] == 11)
__global__ void lambdas(int *out, int n) {
    int calls = 0;
    out[0] = twice([&, n](int x) { calls++; return x + n; }, 1);
    out[1] = calls;
    out[2] = twice([=](auto x) { return x * n; }, 2);
    out[3] = sum(1, 2, n);
    out[4] = factorial<5>();
    auto [a, b] = make_pair(n);
    out[5] = a;
    int row[] = {1, n, 7};
    for (int &each : row)
        out[6] += each;
}

struct Shape {
    int side;
    __device__ Shape(int side) : side(side) {}
    __device__ virtual int area() const { return 0; }
    __device__ virtual int doubled() const { return 2 * area(); }
};
struct Named { int id = 40; __device__ virtual int name() const { return id; } };
struct Square : Shape, Named {
    __device__ Square(int side) : Shape(side) {}
    __device__ int area() const override { return side * side; }
    __device__ int name() const override { return id + side; }
};
__device__ int negate(int x) { return -x; }
__device__ int square(int x) { return x * x; }
__device__ int (*const operations[])(int) = {negate, square};

// @Kernel: indirect
// @Output: forall (out[0] == 9 and out[1] == 18 and out[2] == 43 and out[3] == 9 and out[4] == -3)
// @Output: forall (out[5] == 3 and out[6] == 9)
__global__ void indirect(int *out, int n) {
    Square s(n);
    const Shape &shape = s;
    const Named *named = &s;
    out[0] = shape.area();
    out[1] = shape.doubled();
    out[2] = named->name();
    out[3] = operations[n & 1](n);
    out[4] = operations[n & 4](n);
    int Shape::*member = &Shape::side;
    int (Shape::*method)() const = &Shape::area;
    out[5] = s.*member;
    out[6] = (s.*method)();
}

struct Root { int root = 1; __device__ virtual int total() = 0; __device__ virtual ~Root() {} };
struct Left : virtual Root { int left = 2; __device__ int total() override { return left + root; } };
struct Right : virtual Root { int *gone = nullptr; __device__ ~Right() { *gone = 7; } };
struct Both : Left, Right { __device__ int total() override { return 10 * left + root; } };

// @Kernel: diamond
// @Output: forall (out[0] == 21 and out[1] == 3 and out[2] == 7)
__global__ void diamond(int *out, int n) {
    Both both;
    both.gone = out + 2;
    alignas(8) __shared__ char room[sizeof(Left)];
    Root *roots[] = {&both, new (room) Left};
    for (int i = 0; i < n - 1; i++)
        out[i] = roots[i]->total();
    roots[n - 2]->~Root();
}

struct Flags { unsigned low : 3, middle : 9; int sign : 5; unsigned long long far : 40; };
union Bits { float real; unsigned whole; unsigned char bytes[4]; };
enum class Colour : unsigned char { red = 1, blue = 200 };

// @Kernel: bits
// @Output: forall (out[0] == 3 and out[1] == 300 and out[2] == -3 and out[3] == 3 and out[4] == 64)
// @Output: forall (out[5] == 200 and out[6] == 0x40400000 and out[7] == 1)
__global__ void bits(int *out, int n) {
    Flags f;
    f.low = n + 8;
    f.middle = 100 * n;
    f.sign = -n;
    f.far = (unsigned long long)n << 35;
    out[0] = f.low;
    out[1] = f.middle;
    out[2] = f.sign;
    out[3] = f.far >> 35;
    Bits b;
    b.real = n;
    out[4] = b.bytes[3];
    out[5] = (int)(n ? Colour::blue : Colour::red);
    out[6] = b.whole;
    bool is_odd = n & 1;
    out[7] = is_odd;
}

__device__ const short table[2][3] = {{1, 2, 3}, {4, 5, 6}};
__constant__ Pair pairs[2] = {{1, 1.5f}, {2, 2.5f}};
__device__ int next_ticket() { static int ticket = 7; return ticket++; }

// @Kernel: constants
// @Output: forall (out[0] == 5 and out[1] == 5 and out[2] == 15 and out[3] == 108 and out[4] == 13)
// @Output: forall (out[5] == 0 and out[6] == -1)
__global__ void constants(int *out, int n) {
    out[0] = table[1][n - 2];
    out[1] = pairs[n - 2].b * 2;
    out[2] = next_ticket() + next_ticket();
    out[3] = "hello"[n];
    const int primes[] = {2, 3, 5, 7, 11, 13};
    out[4] = primes[n + 2];
    int many[200] = {};
    out[5] = many[50 * n];
    __builtin_memset(many, 255, 4 * n);
    out[6] = many[2] + many[3];
}

// @Kernel: moves
// @Output: forall (out[0] == 1 and out[1] == 1 and out[2] == 2 and out[3] == 3 and out[4] == 7)
// @Output: forall (out[5] == 8 and out[6] == 9 and out[7] == 9)
__global__ void moves(int *out, int n) {
    int up[] = {1, 2, 3, 4}, down[] = {6, 7, 8, 9};
    __builtin_memmove(up + 1, up, 4 * n);
    __builtin_memmove(down, down + 1, 12);
    __builtin_memcpy(out, up, 16);
    __builtin_memcpy(out + 4, down, 4 * (n + 1));
}

// @Kernel: wide
// @Output: forall (out[0] == 9 and out[1] == -5 and out[2] == -2 and out[3] == 1 and out[4] == 2)
// @Output: forall (out[5] == 0x03000000 and out[6] == 6 and out[7] == 1)
__global__ void wide(int *out, int n) {
    __int128 big = (__int128)n << 60;
    out[0] = big * big >> 120;
    out[1] = -(big << 10) * 5 / (big << 10);
    out[2] = (-(big << 10) - 2) % big;
    out[3] = (unsigned __int128)-big > (unsigned __int128)big;
    out[4] = __builtin_popcount(n);
    out[5] = __builtin_bswap32(n);
    out[6] = __builtin_rotateleft32(n, 33);
    int product;
    out[7] = __builtin_mul_overflow(n, 1 << 30, &product);
}

// @Kernel: reals
// @Output: forall (out[0] == 768 and out[1] == 3000 and out[2] == 1 and out[3] == 2 and out[4] == 2)
// @Output: forall (out[5] == 75 and out[6] == 0)
__global__ void reals(int *out, int n) {
    __bf16 coarse = (__bf16)(256.4f * n);
    out[0] = (float)coarse;
    _Float16 half = (_Float16)(1000.2f * n);
    out[1] = half;
    out[2] = __builtin_isinf(1.0f / (n - 3));
    out[3] = __builtin_lroundf(n / 2.0f);
    int exponent;
    out[5] = 100 * __builtin_frexpf(n, &exponent);
    out[4] = exponent;
    out[6] = __builtin_isnormal(1e-40f * n);
}

// @Kernel: branches
// @Output: forall (out[0] == 12 and out[1] == 3 and out[2] == 1 and out[3] == 8)
__global__ void branches(int *out, int n) {
    switch (n) {
    case 2: out[0] += 1;
    case 3: out[0] += 4;
    case 4: out[0] += 8; break;
    default: out[0] = -1;
    }
again:
    if (++out[1] < n)
        goto again;
    out[2] = n > 0 && (n < 2 || n != 4);
    asm volatile("" : "+r"(n) : : "memory");
    out[3] = __builtin_expect(n + 5, 8);
}

// @Kernel: builtin_atomics
// @Output: forall (out[0] == 1 and out[1] == 3 and out[2] == -3 and out[3] == 7 and out[4] == 1)
__global__ void builtin_atomics(int *out, int n) {
    __atomic_fetch_add(out, n, __ATOMIC_RELAXED);
    out[1] = __atomic_fetch_sub(out, 2, __ATOMIC_SEQ_CST);
    __atomic_store_n(out + 2, 6, __ATOMIC_RELEASE);
    __atomic_fetch_nand(out + 2, n, __ATOMIC_RELAXED);
    int expected = 0;
    out[4] = __atomic_compare_exchange_n(out + 3, &expected, 7, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

struct Extent { short width, height; };
struct Matrix : Extent { const float *rows[2]; bool is_negated; union { int *sum; long long raw; }; };
struct Only { int *value; };
struct Nothing {};

// @Kernel: members
// @Input: m.width = 1, m.height = 2, m.rows[0] = {1, 2}, m.rows[1] = {3, 4}, m.is_negated = 1
// @Input: m.sum = zeros(1), only.value = {5}, extent = {6, 7}, colour = 200
// @Output: forall (m.sum[0] == -6 and out[0] == 5 and out[1] == 42 and out[2] == 1)
__global__ void members(Matrix m, Nothing, Only only, Extent extent, Colour colour, int *out, int n) {
    for (int row = 0; row < m.height; row++)
        *m.sum += m.rows[row][m.width] * (m.is_negated ? -1 : 1);
    out[0] = *only.value;
    out[1] = extent.width * extent.height;
    out[2] = colour == Colour::blue;
}
