#include "worker/search/prove/decide/reply.h"

/* Once `status` is no longer REPLY_READ, nothing more is read. */
typedef struct {
    const char *at, *end;
    reply_status status;
} reader;

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\n';
}

static bool is_parenthesis(char letter)
{
    return letter == '(' || letter == ')';
}

static void skip_spaces(reader *self)
{
    while (self->at < self->end && is_space(*self->at))
        self->at++;
}

/* A word that reaches the end of the text may go on in the next piece. */
static byte_span next_token(reader *self)
{
    skip_spaces(self);
    const char *start = self->at;
    if (self->status != REPLY_READ)
        return (byte_span){start, 0};
    if (start < self->end && is_parenthesis(*start))
        return (byte_span){self->at++, 1};
    while (self->at < self->end && !is_space(*self->at) && !is_parenthesis(*self->at))
        self->at++;
    if (self->at == self->end)
        self->status = REPLY_UNFINISHED;
    return (byte_span){start, (size_t)(self->at - start)};
}

static bool is_word(byte_span token, const char *word)
{
    return token.size == strlen(word) && memcmp(token.data, word, token.size) == 0;
}

static void require(reader *self, bool holds)
{
    if (!holds && self->status == REPLY_READ)
        self->status = REPLY_WRONG;
}

static void expect(reader *self, const char *word)
{
    require(self, is_word(next_token(self), word));
}

static wide numeral(reader *self, byte_span token, size_t start)
{
    wide value = 0;
    require(self, token.size > start);
    for (size_t i = start; i < token.size && self->status == REPLY_READ; i++) {
        require(self, token.data[i] >= '0' && token.data[i] <= '9');
        value = wide_min(value * 10 + (token.data[i] - '0'), TERM_UNBOUNDED - 1);
    }
    return self->status == REPLY_READ ? value : 0;
}

static wide integer(reader *self)
{
    byte_span token = next_token(self);
    if (!is_word(token, "("))
        return numeral(self, token, 0);
    expect(self, "-");
    wide magnitude = numeral(self, next_token(self), 0);
    expect(self, ")");
    return -magnitude;
}

static reply_status finish(reader *self)
{
    expect(self, ")");
    skip_spaces(self);
    require(self, self->at == self->end);
    return self->status;
}

reply_status reply_read_check(byte_span text, decision *answer, uint64_t *resources)
{
    reader self = {text.data, text.data + text.size, REPLY_READ};
    byte_span word = next_token(&self);
    *answer = is_word(word, "unsat") ? DECISION_IMPOSSIBLE
              : is_word(word, "sat") ? DECISION_POSSIBLE
                                     : DECISION_UNKNOWN;
    require(&self, *answer != DECISION_UNKNOWN || is_word(word, "unknown"));
    expect(&self, "(");
    expect(&self, ":rlimit");
    *resources = (uint64_t)wide_min(numeral(&self, next_token(&self), 0), INT64_MAX);
    return finish(&self);
}

reply_status reply_read_values(byte_span text, const term *names, wide *values, size_t count)
{
    reader self = {text.data, text.data + text.size, REPLY_READ};
    expect(&self, "(");
    for (size_t i = 0; i < count && self.status == REPLY_READ; i++) {
        expect(&self, "(");
        byte_span name = next_token(&self);
        require(&self, numeral(&self, name, 1) == names[i] && name.size > 0 && *name.data == 't');
        values[i] = integer(&self);
        expect(&self, ")");
    }
    return finish(&self);
}
