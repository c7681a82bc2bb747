// Code that LLVM turns into intrinsics, narrow integers and closed forms.
// @Launch: global=4 local=4
// @Input: in = {3, 9, 14, -7, 5, 100, 0, 70000}, out = zeros(32)
#define I get_global_id(0)
#define K(name) kernel void name(global int *in, global int *out)
K(triangle) { int s = 0; for (int i = 0; i < in[I]; i++) s += i; out[I] = s; }
K(squares) { uint s = 0; for (int i = 0; i < in[I+4]; i++) s += i*i; out[I] = s; }
K(long_sum) { long s = 0; for (long i = 0; i < in[I]; i++) s += i; out[I] = s; }
K(chooses) { switch (in[I] & 3) { case 0: out[I] = 5; break; case 1: out[I+4] = 7; break; case 2: out[I+8] = 1; break; case 3: out[I+12] = 9; } }
K(table) { int v; switch (in[I]) { case 3: v = 5; break; case 4: v = 17; break; case 5: v = 2; break; case 9: v = 8; break; default: v = 0; } out[I] = v; }
K(bits) { int c = in[I]; out[I] = c == 3 || c == 5 || c == 9 || c == 12; }
K(rotates) { uint v = in[I]; out[I] = v << 5 | v >> 27; }
K(swaps) { uint v = in[I]; out[I] = v << 24 | (v << 8 & 0xff0000) | (v >> 8 & 0xff00) | v >> 24; }
K(saturates) { uint a = in[I], b = in[I+4]; out[I] = a > b ? a - b : 0; out[I+4] = a + b < a ? -1 : a + b; }
K(signed_sat) { int s = (short)in[I] + (short)in[I+4]; out[I] = s > 32767 ? 32767 : s < -32768 ? -32768 : s; }
K(absolute) { int a = in[I]; out[I] = a < 0 ? -a : a; out[I+4] = a < 4 ? a : 4; }
K(counts) { uint v = in[I]; int n = 0; while (v) { v &= v - 1; n++; } out[I] = n; v = in[I]; n = 0; while (v) { v >>= 1; n++; } out[I+4] = n; }
K(clears) { for (int i = 0; i < (in[I] & 7); i++) out[I*8+i] = -1; }
K(copies) { int a[8]; for (int i = 0; i < 8; i++) a[i] = in[i]; out[I] = a[in[I] & 7]; }
K(moves) { int a[8]; for (int i = 0; i < 8; i++) a[i] = in[i]; for (int i = 0; i < (in[I]&7); i++) a[i] = a[i+1]; out[I] = a[in[I] & 3]; }
K(overflows) { uint a = in[I], b = in[I+4]; out[I] = a != 0 && a * b / a != b; }
K(wide) { ulong a = in[I], b = in[I+4]; out[I] = (a * b) >> 32; }
typedef struct { char a, b, c; } three;
K(triples) { three t = ((global three *)in)[I]; t.b++; ((global three *)out)[I] = t; }
K(vectors) { int4 v = vload4(I & 1, in); v = v > 4 ? v : -v; out[I] = v.x + v.y + v.z + v.w + any(v > 50); }
K(sums) { int s = 0; for (int i = 0; i < 8; i++) s += in[i] * (int)I; out[I] = s; }
K(floats) { float f = in[I]; f = f * 0.1f + 0.7f; f = f < 0 ? -f : f; out[I] = as_int(f / 2 + (f > 1 ? f : 1)); }
K(reverses) { uint v = in[I], r = 0; for (int i = 0; i < 32; i++) r |= (v >> i & 1) << (31 - i); out[I] = r; }
K(bools) { bool b[4]; for (int i = 0; i < 4; i++) b[i] = in[i] > (int)I*3; out[I] = b[0] && b[1] && b[2] && b[3]; }
K(powers) { uint v = in[I]; out[I] = (v & (v - 1)) == 0; }
K(anyof) { int f = 0; for (int i = 0; i < 8; i++) f |= in[i] == (int)I; out[I] = f; }
K(vsat) { uint4 a = as_uint4(vload4(0, in)), b = as_uint4(vload4(1, in)); vstore4(as_int4(a > b ? a - b : (uint4)0), I, out); }
K(sat32) { long s = (long)(in[I+4]*30000) + (long)(in[7]*30000); out[I] = s > INT_MAX ? INT_MAX : s < INT_MIN ? INT_MIN : s;  }
K(ssat32) { long s = (long)(-in[I+4]*30000) - (long)(in[7]*30000); out[I] = s > INT_MAX ? INT_MAX : s < INT_MIN ? INT_MIN : s;  }
K(wides) { ulong a = (uint)in[I+4], b = (uint)in[7]; out[I] = a * b > 0xffffffffUL; }
K(fminmax) { float f = in[I], g = in[I+4]; out[I] = as_int(f < g ? f : g) ^ as_int(-f * -g) ^ (int)(float)(short)in[I]; }
K(trailing) { uint v = in[I] | 256; int n = 0; while (!(v & 1)) { v >>= 1; n++; } out[I] = n; }
K(zeroes) { int a[16] = {0}; a[in[I] & 15] = 1; out[I] = a[3] + a[in[I+4] & 15]; }
K(long_cubes) { long s = 0; for (long i = 0; i < in[I]; i++) s += i * i * i; out[I] = s >> 3; }
K(long_vector) { int n = 0; for (int i = 0; i < 32; i++) n += ((global uchar *)in)[i] > I; out[I] = n; }
K(nibble) { uint v = in[I] & 15; out[I] = (v & 1) << 3 | (v & 2) << 1 | (v & 4) >> 1 | (v & 8) >> 3; }
