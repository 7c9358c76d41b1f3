#include "argument.h"

#include <math.h>
#include <signalbus/text.h>

static void store_bits(struct argument *argument, uint64_t bits)
{
    switch (argument->passed_as->size) {
    case 1:
        argument->value.bits8 = (uint8_t)bits;
        break;
    case 2:
        argument->value.bits16 = (uint16_t)bits;
        break;
    case 4:
        argument->value.bits32 = (uint32_t)bits;
        break;
    default:
        argument->value.bits64 = bits;
    }
}

static void store_real(struct argument *argument, double value)
{
    if (argument->passed_as->size == sizeof(float))
        argument->value.single = (float)value;
    else
        argument->value.real = value;
}

static void store_number(struct argument *argument, number value)
{
    if (argument->passed_as->family == FAMILY_REAL)
        store_real(argument, (double)value);
    else
        store_bits(argument, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
}

static sb_status fill_number(const sb_host *host, struct argument *argument, sb_value value)
{
    const struct parameter *parameter = argument->parameter;

    if (value.kind == SB_VALUE_TEXT || value.kind == SB_VALUE_JSON)
        return host->fail(host, SB_FAIL, "%s is not a number", parameter->text);
    if (parameter->type->family == FAMILY_REAL) {
        store_real(argument, value.kind == SB_VALUE_NULL ? NAN : value.number);
        return SB_OK;
    }
    int64_t seconds = value.integer / 1000000000;
    number whole = value.kind == SB_VALUE_NUMBER ? (number)round(value.number)
                   : value.kind == SB_VALUE_TIME ? (number)seconds
                                                 : (number)value.integer;
    if (!type_holds(parameter->type, whole))
        return host->fail(host, SB_FAIL, "%s does not fit %s", parameter->text,
                          parameter->type->name);
    store_number(argument, whole);
    return SB_OK;
}

/* Always a copy, so that a function which writes to its text cannot change the event. */
static void copy_text(const sb_host *host, struct argument *argument, sb_value value,
                      const sb_event *event)
{
    sb_str text = value.text;

    if (value.kind != SB_VALUE_NULL && !text.ptr)
        text = host->render(host, argument->as_text, event, SB_ESCAPE_NONE);
    argument->text->len = 0;
    sb_text_escape(argument->text, text.ptr ? text : sb_str_of(""), argument->escape);
}

sb_status argument_fill(const sb_host *host, struct argument *argument, const sb_event *event)
{
    const struct parameter *parameter = argument->parameter;

    if (parameter->source == SOURCE_JSON)
        argument->value.pointer = host->json(host, event, 0).ptr;
    if (!argument->field)
        return SB_OK;
    sb_value value = host->get(host, argument->field, event);
    if (!argument->text)
        return fill_number(host, argument, value);

    copy_text(host, argument, value, event);
    size_t len = argument->text->len;
    if (parameter->source == SOURCE_LENGTH)
        return fill_number(host, argument, (sb_value){SB_VALUE_INT, (int64_t)len, (double)len});
    bool is_null = value.kind == SB_VALUE_NULL && parameter->type->nullable;
    argument->value.pointer = is_null ? NULL : argument->text->str;
    return SB_OK;
}

/* Why a field of this kind cannot be passed as the numeric `type`; NULL if it can. */
static const char *mismatch(int64_t kind, const struct type *type)
{
    if (kind == SB_VALUE_TEXT || kind == SB_VALUE_JSON)
        return "is not a number; pass it as str";
    if (kind == SB_VALUE_MONEY && type_is_integer(type))
        return "is in dollars, and would lose its cents; pass it as double or str";
    return NULL;
}

static sb_status bind_field(const sb_host *host, struct argument *argument,
                            struct signature *signature)
{
    const struct parameter *parameter = argument->parameter;

    argument->field = host->field(host, parameter->text);
    if (!argument->field)
        return SB_FAIL;
    if (parameter->type->family == FAMILY_TEXT || parameter->source == SOURCE_LENGTH) {
        g_autofree char *template = g_strdup_printf("{%s}", parameter->text);

        argument->text = g_string_new(NULL);
        argument->as_text = host->template_new(host, template);
        return argument->as_text ? SB_OK : SB_FAIL;
    }
    const char *cause = mismatch(host->field_kind(host, argument->field), parameter->type);
    if (!cause)
        return SB_OK;
    signature_refuse(signature, parameter->place, "%s %s", parameter->text, cause);
    return host->fail(host, SB_FAIL, "call: %s", signature->error);
}

sb_status argument_bind(const sb_host *host, struct argument *argument, struct signature *signature,
                        size_t index)
{
    const struct parameter *parameter = &signature->parameters[index];
    bool is_variable = signature->fixed && index >= signature->fixed;
    bool escapes = g_str_equal(host->option(host, "escape").text.ptr, "line");

    *argument = (struct argument){
        .parameter = parameter,
        .passed_as = is_variable ? type_promoted(parameter->type) : parameter->type,
        .escape = escapes ? SB_ESCAPE_LINE : SB_ESCAPE_NONE,
    };
    if (parameter->source == SOURCE_FIELD || parameter->source == SOURCE_LENGTH)
        return bind_field(host, argument, signature);
    if (parameter->source == SOURCE_NUMBER)
        store_number(argument, parameter->number);
    else
        argument->value.pointer = parameter->text;
    return SB_OK;
}

void argument_clear(struct argument *argument)
{
    if (argument->text)
        g_string_free(argument->text, true);
}
