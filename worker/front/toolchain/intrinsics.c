/* Bodies for the intrinsics that the translator lacks, or in the case of umul.with.overflow gets
 * wrong. In them `T` stands for the operands' type, and `B` for that of their comparison. */
#include "worker/front/toolchain/private.h"

#include <stdlib.h>

/* Each sets %value, and %over if that has wrapped. A sum or difference also sets the %limit. */
static const char *const operations[][2] = {
    {"uadd", "%value = add T %a, %b\n%over = icmp ult T %value, %a\n%limit = or T %ones, %ones\n"},
    {"usub", "%value = sub T %a, %b\n%over = icmp ult T %a, %b\n%limit = xor T %ones, %ones\n"},
    {"sadd", "%value = add T %a, %b\n%fell = icmp slt T %value, %a\n"
             "%falls = icmp slt T %b, zeroinitializer\n%over = xor B %fell, %falls\n"
             "%limit = select B %falls, T %least, T %most\n"},
    {"ssub", "%value = sub T %a, %b\n%fell = icmp slt T %value, %a\n"
             "%falls = icmp sgt T %b, zeroinitializer\n%over = xor B %fell, %falls\n"
             "%limit = select B %falls, T %least, T %most\n"},
    {"umul", "%value = mul T %a, %b\n%back = udiv T %value, %a\n%lost = icmp ne T %back, %b\n"
             "%some = icmp ne T %a, zeroinitializer\n%over = and B %some, %lost\n"},
    {"smul", "%value = mul T %a, %b\n%back = sdiv T %value, %a\n%lost = icmp ne T %back, %b\n"
             "%some = icmp ne T %a, zeroinitializer\n%usual = and B %some, %lost\n"
             "%negates = icmp eq T %a, %ones\n%extreme = icmp eq T %b, %least\n"
             "%over = select B %negates, B %extreme, B %usual\n"},
};

static const char constants[] =
    "%true = icmp eq T zeroinitializer, zeroinitializer\n%ones = sext B %true to T\n"
    "%one = zext B %true to T\n%most = lshr T %ones, %one\n%least = xor T %most, %ones\n";

static const char *const forms[][2] = {
    {".sat.", "%result = select B %over, T %limit, T %value\nret T %result\n}\n"},
    {".with.overflow.",
     "%half = insertvalue { T, B } undef, T %value, 0\n"
     "%result = insertvalue { T, B } %half, B %over, 1\nret { T, B } %result\n}\n"},
};

static void fill_in(FILE *out, const char *text, const char *type, int type_length)
{
    unsigned long lanes = type[0] == '<' ? strtoul(type + 1, NULL, 10) : 0;
    for (; *text; text++) {
        if (*text == 'T')
            fprintf(out, "%.*s", type_length, type);
        else if (*text == 'B' && lanes)
            fprintf(out, "<%lu x i1>", lanes);
        else if (*text == 'B')
            fputs("i1", out);
        else
            fputc(*text, out);
    }
}

static void define(FILE *out, const char *declaration, const char *body, const char *ending)
{
    const char *head = declaration + strlen("declare ");
    const char *type = head + strcspn(head, "(");
    fprintf(out, "define internal %.*s", (int)(type - head), head);
    type += *type == '(';
    const char *parts[] = {"(T %a, T %b) {\n", constants, body, ending};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        fill_in(out, parts[i], type, (int)strcspn(type, ","));
}

bool compiler_replace_intrinsic(FILE *out, char *line)
{
    char *name = strstr(line, " @llvm.");
    const char *rest = name ? name + strlen(" @llvm.") : "";
    /* The translator drops a trap, but keeps the call of a function that it does not know. */
    if (name && starts_with(rest, "trap("))
        name[strlen(" @llvm")] = '_';
    for (size_t i = 0; name && i < sizeof operations / sizeof *operations; i++) {
        for (size_t k = 0; starts_with(rest, operations[i][0]) && k < sizeof forms / sizeof *forms;
             k++) {
            if (!starts_with(rest + strlen(operations[i][0]), forms[k][0]))
                continue;
            name[strlen(" @llvm")] = '_';
            if (!starts_with(line, "declare "))
                return false;
            define(out, line, operations[i][1], forms[k][1]);
            return true;
        }
    }
    return false;
}
