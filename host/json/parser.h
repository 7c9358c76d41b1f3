/* Shared by this folder's files only. */
#ifndef HOST_JSON_PARSER_H
#define HOST_JSON_PARSER_H

#include "json/json.h"

struct json_parser {
    struct tokenizer *tokenizer;
    struct json *values;
    size_t capacity;
    bool has_nonfinite;

    /* Text made for the current document. Full blocks are kept, never moved. */
    GPtrArray *full_blocks;
    char *block;
    size_t block_size;
    size_t block_used;
};

#endif
