#include "json/tokens.h"

#include <simdjson.h>

extern "C" const char JSON_NO_MEMORY[];

struct tokenizer {
    std::unique_ptr<simdjson::internal::dom_parser_implementation> stage;
};

static const char *describe(simdjson::error_code code)
{
    switch (code) {
    case simdjson::UTF8_ERROR:
        return "the text is not UTF-8";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a raw control character";
    case simdjson::MEMALLOC:
        return JSON_NO_MEMORY;
    case simdjson::EMPTY:
        return "the text is empty";
    default:
        return simdjson::error_message(code);
    }
}

tokenizer *tokenizer_new(void)
{
    return new tokenizer;
}

void tokenizer_free(tokenizer *self)
{
    delete self;
}

const char *tokenizer_run(tokenizer *self, const char *text, size_t len, tokens *found)
{
    simdjson::error_code code = simdjson::SUCCESS;

    if (!self->stage || len > self->stage->capacity()) {
        self->stage.reset();
        code = simdjson::get_active_implementation()->create_dom_parser_implementation(
            len + len / 4 + 4096, 1, self->stage);
    }
    if (code == simdjson::SUCCESS)
        code = self->stage->stage1(reinterpret_cast<const uint8_t *>(text), len,
                                   simdjson::stage1_mode::regular);
    if (code == simdjson::MEMALLOC)
        self->stage.reset();
    if (code != simdjson::SUCCESS)
        return describe(code);
    *found = {self->stage->structural_indexes.get(), self->stage->n_structural_indexes};
    return nullptr;
}
