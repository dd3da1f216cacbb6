/* Prints calls of extension functions, with their arguments by name. */
#include "extension/frame.h"
#include "support/text.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_value(struct ucl_text *text, uint32_t type, usmcl_value word) {
    if (ucl_type_is_number(type)) {
        usmcl_arg number = ucl_number_load(type, &word);
        ucl_number_print(text, &number);
    } else if (word.natural) {
        ucl_text_printf(text, "0x%" PRIx64, word.natural);
    } else {
        ucl_text_printf(text, "NULL");
    }
}

static void print_array(struct ucl_text *text, const struct ucl_slot *slot,
                        const struct ucl_argument *argument) {
    size_t size = slot->is_properties ? sizeof(uint64_t) : ucl_slot_size(slot->type);
    for (size_t at = 0; at < argument->extent; at += size) {
        usmcl_value word = {0};
        memcpy(&word, (const char *)argument->array + at, size);
        ucl_text_printf(text, "%s", at ? ", " : "{");
        if (slot->is_properties)
            ucl_text_printf(text, "0x%" PRIx64, word.natural);
        else
            print_value(text, slot->type, word);
    }
    ucl_text_printf(text, "%s", slot->is_properties ? ", 0}" : "}");
}

void ucl_frame_trace(const struct ucl_frame *frame) {
    const struct ucl_prototype *signature = frame->signature;
    struct ucl_text text = {0};
    for (size_t i = 0; i < ucl_prototype_arity(signature); i++) {
        const struct ucl_slot *slot = &signature->parameters[i];
        const struct ucl_argument *argument = &frame->arguments[i];
        ucl_text_printf(&text, "%s%s%s", i ? ", " : "", slot->name, *slot->name ? "=" : "");
        if (argument->array && argument->extent)
            print_array(&text, slot, argument);
        else
            print_value(&text, ucl_slot_passed(slot), argument->word);
    }
    ucl_log(UCL_LOG_TRACE, "%s(%s)", signature->function.name, ucl_text_string(&text));
    free(text.data);
}

void ucl_frame_trace_result(const struct ucl_frame *frame, int32_t status, usmcl_value result) {
    const struct ucl_prototype *signature = frame->signature;
    uint32_t type = ucl_slot_passed(&signature->result);
    struct ucl_text text = {0};
    if (status)
        ucl_text_printf(&text, "%s", ucl_status_name(status));
    else if (signature->returns_status && !result.integer)
        ucl_text_printf(&text, "CL_SUCCESS");
    else if (type == USMCL_TYPE_UNKNOWN)
        ucl_text_printf(&text, "nothing");
    else
        print_value(&text, type, result);
    ucl_log(UCL_LOG_TRACE, "%s gave %s", signature->function.name, ucl_text_string(&text));
    free(text.data);
}
